import csv
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from support.factories import orchard, photo
from support.severity_model import CARD, write_leaves, write_model

from workbench.project.store.folder import Project
from workbench.project.survey import seasons


@pytest.fixture
def detect(tmp_path):
    write_leaves(tmp_path / "in" / "a.png", rust=(40, 80), stray=True)
    write_leaves(tmp_path / "in" / "b.png")
    write_leaves(tmp_path / "in" / "soil.png", leaves=0)

    def run(*options, card=CARD):
        model = write_model(tmp_path / "m.onnx", card)
        orchard("detect", model, tmp_path / "in", "--out", tmp_path / "out", *options)
        return tmp_path / "out"

    return run


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def near(value):
    return pytest.approx(value, rel=0.03)


@pytest.mark.parametrize("options", [(), ("--confidence", 0.01)])
def test_each_photo_and_each_organ_gets_its_figure(detect, options):
    out = detect(*options)
    sick, sound, soil = rows(out / "severity.csv")
    assert (list(sick), sick["class"]) == (["photo", "class", "severity"], "'=rust")
    assert (float(sick["severity"]), sound["severity"], soil["severity"]) == (near(10), "0.0", "")
    left, right, apart = (row for row in rows(out / "organs.csv") if row["photo"] == "a.png")
    assert (float(left["severity"]), float(right["severity of =rust"])) == (near(4), near(16))
    assert float(left["area"]) == near(200 * 200)
    assert (apart["organ"], apart["severity"], float(apart["area"])) == ("", "", near(24 * 48))


def test_the_survey_counts_organs_and_is_kept_with_her_scale(detect, tmp_path):
    orchard("import", tmp_path / "p", photo(tmp_path / "x.jpg"))
    orchard("scale", tmp_path / "p", "none=0", "slight=5,5 %", "bad=100")
    out = detect("--project", tmp_path / "p", "--report")
    values = {row["measure"]: row["value"] for row in rows(out / "survey.csv")}
    assert (float(values["incidence"]), float(values["severity"])) == (50, near(5))
    classes = [row["scale_class"] for row in rows(out / "organs.csv") if row["organ"]]
    assert classes == ["slight", "bad", "none", "none"]
    assert "raw severity is 5.0%" in (out / "report.html").read_text("utf-8")
    with Project(tmp_path / "p") as project:
        assert seasons.load(project).detections((0, 0)).severity.percent == near(10)


def test_marked_photos_have_their_lesions_tinted(detect):
    marked = np.asarray(Image.open(detect("--marked") / "marked" / "a.png.jpg"), int)
    assert np.abs(marked[84, 84] - (157, 211, 137)).max() < 12
    assert np.abs(marked[190, 190] - (0, 255, 0)).max() < 12


def test_a_model_without_severity_leaves_no_old_table_of_it(detect):
    detect()
    out = detect(card=replace(CARD, segmented=()))
    assert not {"severity.csv", "organs.csv"} & {path.name for path in out.iterdir()}
