import pytest
from support.factories import contents, details, orchard, yolo_set

from workbench.domain.boxes import Boxes
from workbench.domain.errors import UserError
from workbench.jobs.events import Detected
from workbench.project.assist import label_issues
from workbench.project.store.folder import Project
from workbench.project.store.undo import History
from workbench.project.train import pretrained
from workbench_db import tables


class Contrary:
    """A supervisor whose models find each photo's box, and one more in every third photo."""

    def run_job(self, job):
        self.photos = job.training.snapshot.photos
        for photo in self.photos:
            more = Boxes.of([[0, 0, 30, 20]], [0]) if photo.id % 3 == 0 else Boxes.of()
            yield Detected(photo.id, Boxes.joined([photo.boxes, more]))


def test_no_model_learns_from_lists_or_fixes_a_test_photo(tmp_path, monkeypatch):
    monkeypatch.setattr(pretrained, "fetch", lambda *_: tmp_path)
    orchard("import", tmp_path / "p", yolo_set(tmp_path / "in", 20))
    others = {each.id for each in details(tmp_path / "p").values() if each.split != "test"}
    before, models = contents(tmp_path / "p"), Contrary()
    with Project(tmp_path / "p") as project:
        label_issues.cross_validate(project, models, lambda *_: None)
        assert {photo.id for photo in models.photos} == others
        assert len(others) == 17
        first, *rest = label_issues.list_issues(project)
        with project.writing() as db:
            moved = tables.photos.update().where(tables.photos.c.id == first.photo.id)
            db.execute(moved.values(split="test"))
        assert [each.photo.id for each in label_issues.list_issues(project)] == [
            e.photo.id for e in rest
        ]
        with pytest.raises(UserError, match="has become a test photo"):
            label_issues.apply_fixes(History(project), [first])
    assert contents(tmp_path / "p") == before
