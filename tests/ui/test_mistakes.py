from threading import Event

from support.factories import contents, orchard, yolo_set
from support.fake_review import Contrary

from workbench.jobs.supervisor import Supervisor
from workbench.project.train import pretrained


def test_she_decides_on_the_first_findings_while_more_arrive(user, tmp_path, monkeypatch):
    may_end = [Event() for _ in range(3)]
    models = Contrary(while_training=lambda fold: may_end[fold].wait(20))
    monkeypatch.setattr(pretrained, "fetch", lambda *_: tmp_path)
    monkeypatch.setattr(Supervisor, "run_job", models.run_job)
    orchard("import", tmp_path / "p", yolo_set(tmp_path / "in", 20))
    user.open(tmp_path / "p")
    view = user.go("dataset").mistakes
    user.click("Mistakes")
    user.click(view.start_button)
    may_end[0].set()
    user.wait(lambda: "6 of 17 photos checked" in user.visible_text())
    looked_at = view.issues[0].photo.name

    may_end[1].set()
    user.wait(lambda: "12 of 17 photos checked" in user.visible_text())
    assert view.issues[0].photo.name != looked_at
    view.thumbnails.setFocus()
    user.press("Y")
    mended = [name for name, (_, boxes) in contents(tmp_path / "p").items() if len(boxes) == 2]
    assert view.bar.busy and mended == [looked_at]

    user.press("Ctrl+Z")
    user.wait(lambda: [view.issues[n].photo.name for n in view.thumbnails.selected()] == mended)
    user.click(view.bar.stop_button)
    may_end[2].set()
    user.wait(lambda: not view.bar.busy)
    assert "12 of 17 photos checked" in user.visible_text()
