from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.factories import contents, orchard, write, write_spotted_photos, yolo_set

from workbench.domain.boxes import Boxes, iou
from workbench.domain.outline import Outline
from workbench.domain.photo import Photo
from workbench.domain.snapshot import Snapshot
from workbench.evaluation.label_errors import LabelErrorKind, find_label_errors
from workbench.evaluation.suggestions import (
    FIRST_THRESHOLD,
    best_threshold,
    filter_suggestions,
    rank_outlines,
)
from workbench.project.assist import background_jobs, suggestions
from workbench.project.assist.suggestions import PhotoSuggestions
from workbench.project.labels import boxes
from workbench.project.store.folder import Project
from workbench.project.store.undo import History
from workbench.worker.assist.active_learning import rank_by_usefulness


def scattered(rng, count):
    low = rng.uniform(0, 60, (count, 2))
    corners = np.hstack([low, low + rng.uniform(10, 40, (count, 2))])
    return Boxes.of(corners, rng.integers(2, size=count), scores=rng.random(count))


@given(st.integers(0, 2**32), st.floats(0, 1))
def test_a_suggestion_never_doubles_a_box_a_decision_or_another_suggestion(seed, threshold):
    rng = np.random.default_rng(seed)
    found, labelled, decided = scattered(rng, 40), scattered(rng, 3), scattered(rng, 2).xyxy
    left = filter_suggestions(found, labelled, decided)
    assert iou(left.xyxy, np.vstack([labelled.xyxy, decided])).max(initial=0) < 0.4
    assert np.triu(iou(left.xyxy, left.xyxy), 1).max(initial=0) < 0.4
    fewer = filter_suggestions(found[found.scores >= threshold], labelled, decided)
    assert fewer == left[: len(fewer)]


def test_the_threshold_is_the_one_that_would_have_served_best():
    truth = Boxes.of([(0, 0, 9, 9)], [0])
    found = Boxes.of([(0, 0, 9, 9), (20, 20, 29, 29)], [0, 0], scores=[0.7, 0.5])
    assert best_threshold([(truth, found)] * 3) == FIRST_THRESHOLD
    assert best_threshold([(truth, found)] * 20) == pytest.approx(0.6)


def test_the_projects_boxes_choose_among_a_clicks_outlines():
    berry, bunch, vine = (45, 45, 55, 55), (30, 20, 70, 80), (0, 0, 300, 200)
    outlines = Boxes.of([berry, bunch, vine], [0, 0, 0], scores=[0.95, 0.7, 0.8])
    for sizes, first in ((np.zeros((0, 2)), berry), (np.array([(42.0, 55.0)] * 5), bunch)):
        assert tuple(rank_outlines(outlines, (50, 50), sizes, Boxes.of()).xyxy[0]) == first


def test_the_model_learns_again_when_enough_is_new_or_a_class_is():
    def done(count, last=0):
        kinds = [0] * (count - 1) + [last]
        photos = (
            Photo(n, Path(), 9, 9, Boxes.of([(0, 0, 5, 5)], [k])) for n, k in enumerate(kinds)
        )
        return Snapshot(("1", "2"), tuple(photos))

    assert [background_jobs.count_changes(done(count), None) for count in (2, 3)] == [0, 3]
    assert [background_jobs.count_changes(done(count), done(20)) for count in (20, 23, 24)] == [
        0,
        0,
        4,
    ]
    assert background_jobs.count_changes(done(21, last=1), done(20)) == 1


def test_the_order_puts_doubtful_and_unfamiliar_photos_first():
    sure, unsure = (Boxes.of([(0, 0, 5, 5)], [0], scores=[each]) for each in (0.99, 0.5))
    looks = np.eye(3)[[0, 1, 2, 2, 0]]  # The first is like the done one; the last two are twins.
    order = rank_by_usefulness([unsure, sure, unsure, unsure], looks, [sure])
    assert order[:2] == [2, 1]


def test_mistakes_of_each_kind_are_told_from_sound_labels():
    sound = Boxes.of([(0, 0, 10, 10), (20, 0, 30, 10), (40, 0, 50, 10)], [0, 0, 0])
    seen = replace(sound, scores=np.full(3, 0.9))
    misnamed, loose = replace(sound, classes=np.array([0, 1, 0])), Boxes.joined([sound])
    loose.xyxy[2, 3] = 30
    found = find_label_errors([sound] * 9 + [misnamed, sound[:2], loose], [seen] * 12, 2)
    assert [(each.kind, each.photo, each.box) for each in found] == [
        (LabelErrorKind.WRONG_CLASS, 9, 1),
        (LabelErrorKind.MISSED, 10, None),
        (LabelErrorKind.LOOSE, 11, 2),
    ]


def test_decisions_outlast_the_program_and_are_undone_in_one_step(tmp_path):
    orchard("import", tmp_path / "p", yolo_set(tmp_path / "in", 1))
    corners = [(50, 25, 150, 75), (0, 0, 20, 20), (160, 60, 190, 90)]
    offer = PhotoSuggestions(
        1, Boxes.of(corners, [1, 1, 2], scores=[0.9, 0.8, 0.7]), "Some model", None
    )
    with Project(tmp_path / "p") as project:
        history = History(project)
        first, second = suggestions.still_open(project, offer, boxes.on_photo(project, 1))
        suggestions.remove(history, [first])
        suggestions.edit_and_accept(
            history, [second], lambda h, ids: boxes.move(h, 1, {ids[0]: (0, 80, 9, 99)})
        )
        history.undo()
        assert suggestions.still_open(project, offer, boxes.on_photo(project, 1)) == [second]
        history.redo()
    with Project(tmp_path / "p") as project:
        own = boxes.on_photo(project, 1)
        assert [box.model for box in own] == ["", "Some model"]
        assert suggestions.still_open(project, offer, own) == []


def test_an_accepted_suggestion_keeps_its_outline(tmp_path):
    orchard("import", tmp_path / "p", yolo_set(tmp_path / "in", 1))
    outline = Outline.of([[(160, 60), (190, 60), (175, 90)]])
    corners = [(50, 25, 150, 75), (160, 60, 190, 90)]
    detections = Boxes.of(corners, [1, 2], scores=[0.9, 0.8], outlines=[None, outline])
    with Project(tmp_path / "p") as project:
        offer = PhotoSuggestions(1, detections, "background:3", None)
        still_open = suggestions.still_open(project, offer, boxes.on_photo(project, 1))
        suggestions.accept(History(project), still_open)
        assert [box.outline for box in boxes.on_photo(project, 1)] == [None, outline]


@pytest.mark.slow
def test_suggest_lists_photos_with_boxes_and_makes_no_run_or_label(tmp_path, short_background_jobs):
    spots = write_spotted_photos(tmp_path / "in", 7)
    rows = [f"vine {n}.png,rot,{','.join(map(str, spots[n]))}" for n in range(4)]
    write(tmp_path / "in" / "boxes.csv", "\n".join(["photo,class,x1,y1,x2,y2", *rows]))
    orchard("import", tmp_path / "p", tmp_path / "in")
    before, listed = contents(tmp_path / "p"), orchard("suggest", tmp_path / "p")["photos"]
    assert {each["photo"] for each in listed} == {f"vine {n}.png" for n in (4, 5, 6)}
    for each in listed:
        best, spot = each["suggestions"][0], spots[int(each["photo"][5])]
        assert iou(np.array([best["corners"]]), np.array([spot], float)) > 0.5
    assert orchard("runs", tmp_path / "p")["runs"] == []
    assert contents(tmp_path / "p") == before
    assert "takes 12" in orchard("review", tmp_path / "p", status=2)["error"]
