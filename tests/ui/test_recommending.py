from support.factories import orchard, split_set, yolo_set
from support.fake_runs import add_run

from workbench.domain.photo import Split
from workbench.project.store.folder import Project


def test_deploy_and_train_go_by_the_same_photos_and_her_own_pick_stays(user, tmp_path):
    orchard("import", tmp_path / "p", split_set(tmp_path / "in", val=6, test=4))
    with Project(tmp_path / "p") as project:
        add_run(project, lambda photo: photo.split == Split.VAL, own=0.6)
        orchard("import", project.folder, yolo_set(tmp_path / "more/train", 2, first=50).parent)
        add_run(project, lambda photo: photo.split == Split.TEST, own=0.9)
    user.open(tmp_path / "p")
    exporter = user.go("deploy").exporter
    user.wait(lambda: "Run 1 scores best on the same 6 validation photos" in user.visible_text())
    assert exporter.runs.currentData() == 1
    user.pick(exporter.runs, "Run 2")

    table = user.go("train").table
    user.wait(lambda: "6 validation photos and 4 test photos" in user.visible_text())
    figures = [[table.item(row, column).text() for column in (5, 6)] for row in (0, 1)]
    assert figures == [["0.0", "100.0"], ["100.0", "0.0"]]

    user.workspace.changed.emit()
    user.go("deploy")
    user.wait(lambda: not exporter.ranking_bar.busy)
    assert exporter.runs.currentData() == 2


def test_two_ticked_detectors_keep_their_own_switches(user, tmp_path):
    orchard("import", tmp_path / "p", yolo_set(tmp_path / "in", 2))
    user.open(tmp_path / "p")
    options = user.go("train").options
    user.click("More")
    wanted = {"gfcd-yoloxs": {"backbone": "own"}, "ftr-yolo": {"backbone": "resnet50"}}
    for name, switches in wanted.items():
        user.click(options.detectors[name])
        box = options.switches[name]["backbone"]
        user.pick(box, box.itemText(box.findData(switches["backbone"])))
    assert options.request(1).own_switches == wanted
