"""The one click's time goes where it pays, and going on keeps what a run has learned."""

from dataclasses import replace

import pytest
from support.factories import orchard, split_set
from support.fake_runs import add_run

from workbench.api import discovery
from workbench.api.detector import DatasetStatistics, Detector, Switch
from workbench.domain.recipe import Recipe
from workbench.project.compare import recommending
from workbench.project.store.folder import Project
from workbench.project.train import planning, pretrained, runs, training, turns
from workbench.project.train.planning import Machine, Request

LAPTOP, GPU = Machine("CPU", "fp32"), Machine("RTX 3060", "bf16")


@pytest.fixture
def project(tmp_path):
    orchard("import", tmp_path / "p", split_set(tmp_path / "in", val=6, test=2))
    with Project(tmp_path / "p") as opened:
        yield opened


@pytest.fixture
def take_turns(project, monkeypatch):
    """Each run ends by its steps after `needs` minutes, and each download takes an hour."""
    now, fetched = [0.0], []

    def fetch(weights, progress):
        now[0] += 3600
        fetched.append(weights.title)

    monkeypatch.setattr(training, "working_seconds", lambda: now[0])
    monkeypatch.setattr(pretrained, "fetch", fetch)

    def take(request, machine, needs, state="finished"):
        given = []
        for run, began in training.create_runs(project, request, now[0], machine=machine):
            assert began == now[0]
            recipe = runs.get(project, run).recipe
            given.append((recipe.detector, round(recipe.minutes)))
            now[0] += 60 * min(needs, recipe.minutes)
            runs.update(project, run, seconds=60 * min(needs, recipe.minutes), state=state)
        return given

    take.fetched = fetched
    return take


@pytest.mark.parametrize(
    ("machine", "minutes", "needs", "given"),
    [
        (LAPTOP, 30, 40, [("quick", 30)]),
        (LAPTOP, 30, 20, [("quick", 30)]),
        (LAPTOP, 60, 20, [("quick", 60), ("gfcd-yoloxs", 40)]),
        (GPU, 10, 3, [("quick", 10), ("gfcd-yoloxs", 7), ("ftr-yolo", 4)]),
        (GPU, 3, 2.5, [("quick", 3)]),
    ],
)
def test_the_others_get_only_what_is_left(take_turns, machine, minutes, needs, given):
    assert take_turns(Request(minutes=minutes), machine, needs) == given
    assert take_turns.fetched == ["DINOv2-S"] * len(given)
    assert "COCO YOLOX-s" not in take_turns.fetched


def test_no_reserve_hides_a_failure(take_turns):
    assert take_turns(Request(minutes=10), GPU, 1, state="failed") == [("quick", 10)]


def test_detectors_that_she_asks_for_share_equally(take_turns):
    named = Request(("quick", "ftr-yolo"), minutes=30)
    by_switch = Request(minutes=30, switches={"neck": "c3"})
    for request in (named, by_switch):
        assert take_turns(request, LAPTOP, 40) == [("quick", 15), ("ftr-yolo", 15)]
        assert "share the time equally: Quick, FTR-YOLO" in turns.describe(request, None)


def test_a_detector_that_has_fairly_won_comes_first_given_as_much_time(project, take_turns):
    def add(detector, finds, seconds):
        add_run(project, finds, own=0.5, seconds=seconds, recipe=Recipe(detector), machine=LAPTOP)

    add("quick", lambda photo: photo.id % 3, 30)
    add("ftr-yolo", lambda photo: True, 600)
    assert recommending.find_winner(project) is None
    add("quick", lambda photo: photo.id % 3, 600)
    request = Request(minutes=10, winner=recommending.find_winner(project))
    assert "scored best in run 2" in turns.describe(request, LAPTOP)
    assert take_turns(request, LAPTOP, 7) == [("ftr-yolo", 10), ("quick", 3)]
    assert take_turns(replace(request, minutes=2), LAPTOP, 7) == [("quick", 2)]
    add("quick", lambda photo: True, 60)
    assert recommending.find_winner(project) is None


def test_going_on_keeps_the_size_whatever_the_minutes():
    brief = DatasetStatistics(200, 3, 2000, 0.2, 0.4, 0.9, work=0.3)
    for detector in discovery.detectors().loaded.values():
        first = planning.recipe(detector, detector.starts[0].switches, Request(), brief)
        then = planning.recipe_after(first, detector, Request(), replace(brief, work=100))
        for field in ("size", "tile", "window", "switches"):
            assert getattr(then, field) == getattr(first, field)


def test_at_another_size_only_the_switches_that_follow_it_move():
    def tune(recipe, statistics):
        return replace(recipe, size=statistics.size, switches={"range": statistics.size, "x": True})

    switches = Switch("range", "", (64, 128)), Switch("x", "")
    earlier = Recipe("plain", {"range": 64, "x": False}, size=64)
    detector = Detector("plain", "Plain", "", switches, earlier, tune=tune)
    statistics = DatasetStatistics(200, 3, 2000, 0.2, 0.4, 0.9, work=1)
    larger = planning.recipe_after(earlier, detector, Request(settings={"size": 128}), statistics)
    assert (larger.size, larger.switches) == (128, {"range": 128, "x": False})
