"""A run that has really learned, through the commands to its model files."""

import subprocess
import sys

import numpy as np
import onnx
import pytest
from PIL import Image
from support.factories import orchard, write, write_spotted_photos
from support.paths import ROOT

from workbench.inference.model_file import ModelFile
from workbench.project.deploy.int8 import FileMetrics, Int8Comparison

SCRIPT = ROOT / "docs" / "use_model_file.py"


@pytest.fixture(scope="module")
def trained(tmp_path_factory, start_weights):
    folder = tmp_path_factory.mktemp("secret farm")
    spots = write_spotted_photos(folder / "in", 20)
    rows = [f"vine {n}.png,rot,{','.join(map(str, spot))}" for n, spot in enumerate(spots)]
    write(folder / "in" / "boxes.csv", "\n".join(["photo,class,x1,y1,x2,y2", *rows]))
    orchard("import", folder / "p", folder / "in")
    orchard("train", folder / "p", "--switch", "trunk=resnet", "--size", 128, "--epochs", 50)
    orchard("export", folder / "p", 1, folder / "m.onnx")
    return folder


@pytest.mark.slow
def test_the_card_has_scores_and_licences_and_nothing_private(trained):
    card, scored = ModelFile(trained / "m.onnx").card, orchard("evaluate", trained / "p", 1)
    assert (card.tested.map50, card.tested.photos) == (scored["map50"], scored["photos"])
    assert card.tested.classes[0].boxes == 3
    assert card.licences == ("ImageNet ResNet-18: Apache-2.0",)
    assert len(card.trained_on) == 14
    content = (trained / "m.onnx").read_bytes()
    for private in ("secret farm", "vine ", "site-packages", str(ROOT)):
        assert private.encode() not in content


@pytest.mark.slow
def test_the_files_own_detections_score_as_the_run_does(trained):
    orchard(
        "detect", trained / "m.onnx", trained / "in", "--out", trained / "o", "--confidence", 0.001
    )
    own = orchard("evaluate", trained / "p", 1)
    assert own["map50"] > 0.9
    for name in ("detections.csv", "detections.json"):
        scored = orchard(
            "evaluate",
            trained / "p",
            orchard("rival", trained / "p", "File", trained / "o" / name)["run"],
        )
        assert (scored["map50"], scored["map"]) == pytest.approx(
            (own["map50"], own["map"]), abs=0.003
        )


@pytest.mark.slow
def test_the_script_in_the_docs_gets_the_products_boxes(trained):
    exif = Image.Exif()
    exif[0x0112] = 6
    with Image.open(trained / "in" / "vine 3.png") as picture:
        picture.resize((300, 200)).save(trained / "turned.png", exif=exif)
    command = [sys.executable, SCRIPT, trained / "m.onnx", trained / "turned.png"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    found = ModelFile(trained / "m.onnx").detect(trained / "turned.png")
    printed = np.array([line.split("\t")[1:] for line in lines], float)
    assert len(found) == len(printed) > 0
    assert printed[:, 0] == pytest.approx(found.scores, abs=0.01)
    assert printed[:, 1:] == pytest.approx(found.xyxy, abs=0.2)


@pytest.mark.slow
def test_int8_is_smaller_keeps_its_scores_and_is_tested_as_itself(trained):
    result = orchard("export", trained / "p", 1, trained / "8.onnx", "--int8")
    assert result["int8"]["megabytes"] < 0.6 * result["fp32"]["megabytes"]
    model = ModelFile(trained / "8.onnx")
    assert (model.card.precision, model.card.tested.map) == ("int8", result["int8"]["test_map"])
    assert model.card.tested.map50 > 0.9
    assert len(model.detect(trained / "in" / "vine 3.png"))
    assert "QuantizeLinear" in {node.op_type for node in onnx.load(trained / "8.onnx").graph.node}
    out = trained / "never"
    for name in ("m.onnx", "8.onnx"):
        content = bytearray((trained / name).read_bytes())
        content[len(content) // 2] ^= 1
        (trained / "bad.onnx").write_bytes(content)
        refused = orchard("detect", trained / "bad.onnx", trained / "in", "--out", out, status=2)
        assert "bad.onnx is damaged" in refused["error"]


@pytest.mark.parametrize(
    ("val", "test", "milliseconds", "recommended"),
    [
        (0.795, 0.8, 20, True),
        (0.78, 0.8, 20, False),
        (0.8, 0.5, 20, True),
        (0.78, 0.9, 20, False),
        (None, 0.8, 20, False),
        (0.8, 0.8, 49, False),
        (None, None, 20, False),
    ],
)
def test_int8_is_recommended_only_where_it_is_faster_and_as_good_in_validation(
    val, test, milliseconds, recommended
):
    weighing = Int8Comparison(
        FileMetrics(0.8, 0.8, 0.5, 50, 40), FileMetrics(val, test, 0.5, milliseconds, 10)
    )
    assert weighing.recommended == recommended == ("is recommended" in str(weighing))
