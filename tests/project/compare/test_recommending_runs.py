"""A run that learned nothing is never recommended, and going on never makes things worse."""

import pytest
from support.factories import orchard, split_set
from support.fake_runs import add_run

from workbench.evaluation.learning import Trend
from workbench.project.compare import ranking, recommending
from workbench.project.store.folder import Project
from workbench.project.train import learning, runs
from workbench.project.train.run import RunStart


@pytest.fixture
def project(tmp_path):
    orchard("import", tmp_path / "p", split_set(tmp_path / "in", val=6, test=2))
    with Project(tmp_path / "p") as opened:
        yield opened


def recommend(project, run):
    return recommending.recommend(project, [runs.get(project, run)])


def test_a_run_that_learned_nothing_is_not_recommended_even_alone(project):
    add_run(project, lambda photo: False, own=0.014)
    assert recommend(project, 1).run is ranking.rank(project).recommended is None
    assert "learned nothing" in learning.warning(project, runs.get(project, 1))
    add_run(project, own=0.3, state="stopped", seconds=5)
    assert ranking.rank(project).recommended.id == 2
    assert not learning.warning(project, runs.get(project, 2))


@pytest.mark.parametrize("stored", [True, False])
def test_the_earlier_run_stays_recommended_if_going_on_did_worse(project, stored):
    all_, some = (lambda photo: True, lambda photo: photo.id % 3) if stored else (None, None)
    add_run(project, all_, own=0.8)
    add_run(project, some, own=0.7, seconds=600, start=RunStart(run=1))
    assert "run 1, which stays the one to use" in recommend(project, 2).text
    assert ranking.order_by_records(project)[0].id == ranking.rank(project).recommended.id == 1


def test_a_run_that_went_on_is_judged_against_the_one_before(project):
    add_run(project, own=0.6, curve=[(30, 0.3), (100, 0.6)], seconds=150)
    assert learning.minutes_to_go_on(project, runs.get(project, 1)) == 5
    for best in (0.7, 0.61):
        add_run(project, own=best, curve=[(50, 0.4), (200, best)], start=RunStart(run=1))
    judged = [learning.judge(project, run) for run in runs.listed(project)]
    assert [each.trend for each in judged] == [Trend.CLIMBING, Trend.CLIMBING, Trend.LEVELLED_OFF]
    assert judged[1].gain == pytest.approx(0.1)
