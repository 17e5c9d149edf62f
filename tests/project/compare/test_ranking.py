"""Which run is recommended, and whose detections count."""

import pytest
from support.factories import orchard, split_set, write, yolo_set
from support.fake_runs import add_run

from workbench.domain.boxes import Boxes
from workbench.domain.errors import UserError
from workbench.domain.files import replacing
from workbench.domain.photo import Split
from workbench.jobs.job import WEIGHTS
from workbench.jobs.supervisor import Supervisor
from workbench.project.compare import ranking
from workbench.project.dataset import snapshots
from workbench.project.store.folder import Project
from workbench.project.train import predictions, runs, scoring


@pytest.fixture
def project(tmp_path):
    orchard("import", tmp_path / "p", split_set(tmp_path / "in", val=6, test=4))
    with Project(tmp_path / "p") as opened:
        yield opened


def label_more(project, side, first):
    orchard(
        "import",
        project.folder,
        yolo_set(project.folder.parent / str(first) / side, 2, first=first).parent,
    )


def ids(listed):
    return [run.id for run in listed]


def test_runs_are_ranked_on_the_same_validation_photos_whatever_they_claim(project):
    add_run(project, lambda photo: photo.split == Split.VAL, own=0.6)
    label_more(project, "train", 100)
    add_run(project, lambda photo: photo.split == Split.TEST or photo.id % 2, own=0.9)
    found = ranking.rank(project)
    assert ids(found.runs) == [1, 2]
    assert (found.validation.photos, found.validation.by_run[1].map50) == (6, 1)


def test_without_detections_a_newer_run_that_has_learned_nothing_is_not_recommended(project):
    add_run(project, own=0.9)
    label_more(project, "train", 100)
    add_run(project, own=0.02, state="stopped")
    add_run(project, own=0.02, seconds=600)
    assert ids(ranking.order_by_records(project)) == ids(ranking.rank(project).runs) == [1, 3, 2]


def test_test_scores_are_of_the_same_photos_or_not_given(project):
    add_run(project, lambda photo: True, own=0.5)
    assert ranking.test_scores(project).by_run[1].map50 == 1
    label_more(project, "test", 100)
    add_run(project, lambda photo: False, own=0.5)
    scores = ranking.test_scores(project)
    assert (scores.photos, list(scores.by_run)) == (6, [2])


def test_detections_count_only_for_the_weights_that_made_them(project):
    run = runs.get(project, add_run(project, lambda photo: True, own=0.5))
    photos = snapshots.split_and_read(project).snapshot.photos
    assert len(predictions.stored_detections(project, run, photos)) == len(photos)
    write(runs.weights_file(project, run), "later weights, and an earlier backup's database")
    assert predictions.stored_detections(project, run, photos) == {}

    unknown = runs.get(project, add_run(project, own=0.5))
    with project.writing() as db:
        predictions.store_detections(db, unknown.id, {photos[0].id: Boxes.of()})
    assert predictions.stored_detections(project, unknown, photos) == {}
    runs.weights_file(project, unknown).unlink()
    assert len(predictions.stored_detections(project, unknown, photos)) == 1


@pytest.mark.slow
def test_a_training_leaves_its_validation_detections_and_a_resume_spoils_a_scoring(trained):
    def resume_meanwhile(share, text):
        if share == 1:
            with (
                runs.marked_as_training(project, 1),
                replacing(trained / "runs/1" / WEIGHTS) as scratch,
            ):
                scratch.write_bytes(b"later weights")
            runs.update(project, 1, state="finished")

    with Project(trained) as project:
        scored = ranking.rank(project).validation
        assert (scored.photos, scored.by_run[1].map50) == (2, runs.get(project, 1).val_map50)
        with pytest.raises(UserError, match="trained further"):
            scoring.evaluate(project, 1, Supervisor(), resume_meanwhile)
        run, photos = runs.get(project, 1), snapshots.split_and_read(project).snapshot.photos
        assert (run.test_map50, predictions.stored_detections(project, run, photos)) == (None, {})
