import pytest
from support.factories import contents, details, orchard, yolo_set
from support.fake_review import Contrary

from workbench.cli import main
from workbench.domain.errors import Cancelled, UserError
from workbench.jobs.supervisor import Supervisor
from workbench.project.assist import label_issues
from workbench.project.store.folder import Project
from workbench.project.store.undo import History
from workbench.project.train import pretrained
from workbench_db import tables


def test_no_model_learns_from_lists_or_fixes_a_test_photo(tmp_path, monkeypatch):
    monkeypatch.setattr(pretrained, "fetch", lambda *_: tmp_path)
    orchard("import", tmp_path / "p", yolo_set(tmp_path / "in", 20))
    others = {each.id for each in details(tmp_path / "p").values() if each.split != "test"}
    before, models = contents(tmp_path / "p"), Contrary()
    with Project(tmp_path / "p") as project:
        label_issues.cross_validate(project, models, lambda *_: None)
        assert {photo.id for photo in models.photos} == others
        assert len(others) == 17
        first, *rest = label_issues.read_review(project).issues
        with project.writing() as db:
            moved = tables.photos.update().where(tables.photos.c.id == first.photo.id)
            db.execute(moved.values(split="test"))
        assert [each.photo.id for each in label_issues.read_review(project).issues] == [
            e.photo.id for e in rest
        ]
        with pytest.raises(UserError, match="has become a test photo"):
            label_issues.apply_fixes(History(project), [first])
    assert contents(tmp_path / "p") == before


def test_findings_come_after_each_fold_and_a_stop_keeps_them(tmp_path, monkeypatch):
    monkeypatch.setattr(pretrained, "fetch", lambda *_: tmp_path)
    orchard("import", tmp_path / "p", yolo_set(tmp_path / "in", 20))
    with Project(tmp_path / "p") as project:
        checked = []

        def search(models):
            def note():
                checked.append(label_issues.read_review(project).checked)

            label_issues.cross_validate(project, models, lambda *_: None, note)

        with pytest.raises(Cancelled):
            search(Contrary(folds=2))
        partial = label_issues.read_review(project)
        assert (checked, partial.checked, partial.photos) == ([6], 12, 17)
        assert partial.issues and "12 of 17 photos" in partial.summary

        search(Contrary())
        whole = [issue.key for issue in label_issues.read_review(project).issues]
        assert {issue.key for issue in partial.issues} < set(whole)
        with pytest.raises(Cancelled):
            search(Contrary(folds=1))
        assert [issue.key for issue in label_issues.read_review(project).issues] == whole


def test_the_command_prints_early_findings_and_an_interrupt_keeps_them(
    tmp_path, monkeypatch, capsys
):
    def interrupt(fold):
        if fold == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(pretrained, "fetch", lambda *_: tmp_path)
    monkeypatch.setattr(Supervisor, "run_job", Contrary(while_training=interrupt).run_job)
    orchard("import", tmp_path / "p", yolo_set(tmp_path / "in", 20))
    assert main(["review", str(tmp_path / "p")]) == 130
    printed = capsys.readouterr().err
    assert "6 of 17 photos checked" in printed and "Missed rot?" in printed and "is kept" in printed
