import csv
import json

import pytest
import torch
from support.factories import orchard, split_set, write, yolo_detections

from workbench.api import discovery
from workbench.nn.network import build_network
from workbench.project.store.folder import Project
from workbench.project.train import runs

NAMES = ("=1+1", "<b>a/b")


@pytest.fixture
def project(tmp_path):
    orchard("import", tmp_path / "p", split_set(tmp_path / "in", NAMES))
    return tmp_path / "p"


def test_the_same_detections_score_alike_in_every_format(project, tmp_path):
    """The rival finds the first six of the twelve test photos' boxes."""
    orchard("export-labels", project, tmp_path / "coco", "--format", "coco")
    listing = tmp_path / "coco" / "annotations" / "instances_test.json"
    ids = {each["file_name"]: each["id"] for each in json.loads(listing.read_text())["images"]}
    box = {"bbox": [50, 25, 100, 50], "score": 0.9}
    numbered = [
        {"image_id": ids[f"IMG_{n}.jpg"], "category_id": n % 2 + 1, **box} for n in range(6)
    ]
    by_stem = [{"image_id": f"IMG_{n}", "category_id": n % 2, **box} for n in range(6)]
    rows = [f"IMG_{n}.jpg;{NAMES[n % 2]};0,9;50;25;150;75" for n in range(6)]
    for paths in (
        [yolo_detections(tmp_path / "yolo", range(6))],
        [write(tmp_path / "a" / "results.json", numbered), listing],
        [write(tmp_path / "b" / "predictions.json", by_stem)],
        [
            write(
                tmp_path / "c" / "found.csv",
                "\r\n".join(["\ufeffphoto;class;confidence;x1;y1;x2;y2", *rows]),
            )
        ],
    ):
        run = orchard("rival", project, "Other", *paths)["run"]
        scored = orchard("evaluate", project, run)
        assert (scored["photos"], scored["map50"]) == (12, pytest.approx(51 / 101))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("IMG_0.txt", "0 0.5 0.5 0.5 0.5", "without a confidence"),
        ("IMG_0.txt", "0 0.5 0.5 0.5 0.5 90", "from 0 to 1"),
        ("IMG_0.txt", "7 0.5 0.5 0.5 0.5 0.9", "none of the project's classes"),
        ("IMG_0.txt", "0 100 50 100 50 0.9", "in pixels"),
        ("IMG_99.txt", "0 0.5 0.5 0.5 0.5 0.9", "which the project lacks"),
        ("IMG_19.txt", "0 0.5 0.5 0.5 0.5 0.9", "no test or validation photo"),
        (
            "r.json",
            [{"image_id": 3, "category_id": 0, "bbox": [1] * 4, "score": 1}],
            "only by number",
        ),
        (
            "r.json",
            [{"image_id": "IMG_0", "category_id": 1, "bbox": [1] * 4, "score": 1}],
            "only by number",
        ),
        ("r.json", "[{", "damaged"),
        ("r.csv", "photo,class,x1,y1,x2,y2\nIMG_0.jpg,a,1,1,2,2", "called confidence"),
    ],
)
def test_doubtful_detections_are_refused_whole(project, tmp_path, name, content, cause):
    file = write(tmp_path / "out" / name, content)
    assert cause in orchard("rival", project, "Other", file, status=2)["error"]
    assert orchard("runs", project)["runs"] == []


def test_a_rival_gets_its_threshold_from_validation_photos_and_has_no_weights(project, tmp_path):
    orchard("rival", project, "Both", yolo_detections(tmp_path / "a", range(16)))
    cut = orchard("rival", project, "Cut", yolo_detections(tmp_path / "b", [0], "0 .5 .5 .5 .5 .6"))
    assert "stop at a confidence of 0.60" in cut["message"]
    assert [run["threshold"] for run in orchard("runs", project)["runs"]] == [
        pytest.approx(0.455),
        None,
    ]
    assert "no weights" in orchard("export", project, 1, tmp_path / "m.onnx", status=2)["error"]


def test_a_report_stands_alone_and_keeps_names_as_text(project, tmp_path):
    orchard("rival", project, "<script>", yolo_detections(tmp_path / "a", range(12)))
    orchard("rival", project, "@cmd", yolo_detections(tmp_path / "b", range(2)))
    result = orchard(
        "compare", project, 1, 2, "--report", tmp_path / "r.html", "--out", tmp_path / "o"
    )
    assert result["verdict"].startswith("Run 1: <script> is better than Run 2: @cmd")
    assert result["leads"][0]["interval"][0] > 0
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "&lt;script&gt; is better" in page
    assert "<script" not in page
    assert "<b>" not in page
    assert page.count('src="') == page.count('src="data:') > 20
    assert str(tmp_path) not in page
    with (tmp_path / "o" / "By class.csv").open(encoding="utf-8-sig") as file:
        assert [row["Class"] for row in csv.DictReader(file)][::2] == ["'=1+1", "<b>a/b"]
    assert {path.suffix for path in (tmp_path / "o").glob("By class.*")} == {
        ".csv",
        ".png",
        ".svg",
        ".pdf",
    }


def test_every_row_of_every_ablation_is_a_network_of_its_own():
    for detector in discovery.detectors().loaded.values():
        for rows in detector.ablations.values():
            chosen = [tuple(detector.chosen(switches).items()) for switches in rows.values()]
            assert len(set(chosen)) == len(chosen)
            with torch.device("meta"):
                assert all(build_network(detector.module, 2, dict(each)) for each in chosen)


@pytest.mark.slow
def test_an_ablation_gives_its_table(project):
    small = "--epochs", 1, "--size", 64, "--switch", "backbone=own"
    study = orchard("study", project, "--ablation", "gfcd-yoloxs/edges", "--seeds", 1, *small)
    assert [row["Variant"] for row in study["variants"]] == ["Two residual edges", "One", "None"]
    with Project(project) as opened:
        made = runs.listed(opened)
    assert [run.recipe.switches["residual_edges"] for run in made] == [2, 1, 0]
    assert len({run.snapshot_id for run in made}) == 1
    assert orchard("study", project, "--show", 1) == study
