import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from support.colour_model import CARD, write_model, write_photo
from support.factories import orchard
from support.messages import write_pseudo_locale

from workbench.domain.classes import ClassKind, ClassRole

# The charts are left empty, as drawing them takes long and only their names matter here.
WRITE_COMPARISON = """
import sys
from dataclasses import replace
from pathlib import Path
from support.simulation import compared
from workbench.domain.boxes import Boxes
from workbench.domain.i18n import tr
from workbench.domain.photo import Photo
from workbench.reports import comparison_report, comparison_tables

targets = Boxes.of([(0, 0, 10, 10), (20, 20, 90, 90)], [0, 1])
photos = [Photo(n, Path(), 100 * n, 100 * n, targets, group=n) for n in range(1, 13)]
comparison = compared(
    photos,
    [targets[:1]] * 12,
    classes=("rot", "esca", "mildew"),
    places={"block": ["east", ""] * 6},
)
run = replace(comparison.runs[0], name=tr("Study {number}", number=1))
comparison = replace(comparison, runs=(run,))
comparison_report.save = lambda draw, target: target.touch()
comparison_report.write_files(comparison, Path(sys.argv[1]))
study = comparison_tables.study({"a": [(0.5, 0.25)]})
print(study.records, study.titles, sep="\\n")
"""


def write_comparison(out, **language):
    environment = {**os.environ, **language, "PYTHONUTF8": "1"}
    done = subprocess.run(
        [sys.executable, "-c", WRITE_COMPARISON, out],
        cwd=Path(__file__).parents[1],
        env=environment,
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    tables = {path.stem: path.read_text(encoding="utf-8-sig") for path in out.glob("*.csv")}
    return tables, done.stdout.splitlines()


@pytest.mark.slow
def test_file_names_csv_and_json_stay_english_in_another_language(tmp_path):
    language = write_pseudo_locale(tmp_path / "locale")
    tables, (records, titles) = write_comparison(tmp_path / "out", **language)
    assert "Variant" not in titles
    assert {letter for letter in "".join(tables.values()) if not letter.isascii()} <= set("–−")
    assert "{'Variant': 'a', 'Seeds': 1, 'Mean mAP50': 50.0, 'Spread (SD)': '–'" in records
    assert {name: text.splitlines()[0] for name, text in tables.items()} == {
        "Overview": "Run,mAP50,95% interval,mAP50:95,Precision,Recall,F1,Params (M),GFLOPs,"
        "File (MB),Trained (min),FPS",
        "Leads": "Run,Ahead of,By (mAP50),95% interval,More than luck?",
        "Precision and recall": "Recall,Study 1",
        "F1 against confidence": "Confidence,Study 1",
        "By class": "Class,Run,Examples,AP50,95% interval",
        **dict.fromkeys(
            [
                "By object size, in groups of equal count",
                "By object size, in the paper's groups",
                "By photo size, in groups of equal count",
                "By photo size, in the paper's groups",
                "By block",
            ],
            "Group,Run,Examples,mAP50,95% interval",
        ),
        "Errors by kind": "Run,Error,Count,mAP50 lost",
        "Confusion of Study 1": "Labelled as,Found as rot,Found as esca,Found as mildew,Not found",
        "Per photo": "Run,Class,Photos with it,Precision,Recall,F1,Accuracy,False alarms (%),"
        "Count off by,Count bias",
        "Learning": "Run,Epoch,Loss,Validation mAP50",
    }


def survey_report(tmp_path, card):
    write_photo(tmp_path / "R&D" / "0.png", "red")
    model = write_model(tmp_path / "a&b.onnx", card.to_metadata())
    orchard("detect", model, tmp_path / "R&D", "--out", tmp_path / "out", "--report")
    return (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


def test_a_survey_of_objects_says_how_to_get_incidence_and_names_stay_text(tmp_path):
    report = survey_report(tmp_path, replace(CARD, roles=(ClassRole(),) * 3))
    assert "For incidence, box whole leaves" in report
    assert "examined with a&amp;b.onnx, counting finds of 50% confidence" in report
    assert "<h1>Survey: R&amp;D</h1>" in report


def test_a_survey_of_diseased_and_healthy_organs_gives_incidence(tmp_path):
    kinds = ClassKind.DISEASED, ClassKind.HEALTHY, ClassKind.OBJECT
    report = survey_report(tmp_path, replace(CARD, roles=tuple(map(ClassRole, kinds))))
    assert "Incidence (% of organs)" in report
    assert "For incidence" not in report
