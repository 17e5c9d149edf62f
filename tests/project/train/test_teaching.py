"""A teacher labels only what may be learned from, and its student answers for what it has seen."""

import shutil

import pytest
from support.factories import orchard, photo, split_set, yolo_set
from support.fake_runs import add_run

from workbench.domain.boxes import Boxes
from workbench.domain.errors import UserError
from workbench.domain.photo import Split
from workbench.project.labels import photos
from workbench.project.store.folder import Project
from workbench.project.train import predictions, runs, scoring, teaching, training
from workbench.project.train.machine import Machine
from workbench.project.train.planning import Request

SEEN = Boxes.of(
    [(10, 10, 50, 50), (60, 10, 90, 50), (100, 10, 150, 50)], [1, 0, 0], scores=(0.9, 0.3, 0.1)
)


@pytest.fixture
def project(tmp_path):
    """Run 1 is a teacher. Of four unlabelled photos, one is a smaller copy of a test photo."""
    orchard("import", tmp_path / "p", split_set(tmp_path / "in", train=4, val=2, test=2))
    for seed in (50, 51, 52):
        photo(tmp_path / "new" / f"new {seed}.jpg", seed)
    photo(tmp_path / "new" / "copy.jpg", 0, size=(160, 80))
    orchard("import", tmp_path / "p", tmp_path / "new")
    with Project(tmp_path / "p") as opened:
        run = add_run(opened, own=0.8, threshold=0.5)
        found = dict.fromkeys(photos.matching(opened), SEEN)
        predictions.store_if_current(opened, run, found, predictions.weights_digest(opened, run))
        yield opened


def student_of(project, teacher):
    request = Request(("ftr-yolo",), switches={"backbone": "own"}, teacher=teacher)
    number, _ = next(training.create_runs(project, request, 0, machine=Machine("CPU", "fp32")))
    return runs.get(project, number)


def test_sure_detections_become_boxes_and_unsure_ones_count_neither_way(project):
    student = student_of(project, 1)
    assert student.title == "FTR-YOLO, taught by run 1"
    assert "3 unlabelled photos" in student.message
    learned = training.prepare_job(project, student).snapshot.split(Split.TRAIN)
    assert [each.name.split("/")[-1] for each in learned[4:]] == [
        f"new {n}.jpg" for n in (50, 51, 52)
    ]
    assert learned[-1].boxes == Boxes.of(SEEN.xyxy[:2], [1, 0], ignore=[False, True])
    assert len(photos.boxed_but_not_done(project)) == 0


def test_its_labels_outlast_a_move_and_new_photos(project, tmp_path):
    student = student_of(project, 1)
    orchard("import", project.folder, photo(tmp_path / "later.jpg", 60))
    with Project(shutil.copytree(project.folder, tmp_path / "moved")) as moved:
        learned = training.prepare_job(moved, student).snapshot.split(Split.TRAIN)
    assert len(learned) == 7
    assert all(each.path.resolve().is_relative_to(tmp_path / "moved") for each in learned)


def test_what_the_teacher_trained_on_or_labelled_is_never_scored(project):
    student = student_of(project, 1)
    assert [run.id for run in runs.with_sources(project, student)] == [student.id, 1]
    used = scoring.photos_used_by(project, [student], [Split.TRAIN])
    assert used >= scoring.photos_used_by(project, [runs.get(project, 1)], [Split.TRAIN])
    assert used >= {each.id for each in teaching.load(project, student.id)} != set()


def test_a_run_that_lacks_a_class_or_has_learned_nothing_is_refused(project, tmp_path):
    with pytest.raises(UserError, match="Run 2 has learned nothing"):
        student_of(project, add_run(project, own=0.0))
    more = yolo_set(tmp_path / "more" / "train", 2, names=("scab",), first=70)
    orchard("import", project.folder, more.parent, "--no-look-again")
    with pytest.raises(UserError, match="Run 1 has not learned “scab”"):
        student_of(project, 1)
