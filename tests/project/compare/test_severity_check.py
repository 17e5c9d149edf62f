import shutil

import pytest
from support.factories import orchard, write
from support.severity_model import project_with_masks

from workbench.domain import codec
from workbench.domain.outline import Outline
from workbench.project.deploy import cards
from workbench.project.exchange import visual_scores
from workbench.project.store.folder import Project
from workbench.project.train import runs
from workbench_db.tables import boxes


@pytest.fixture(scope="module")
def _made_once(tmp_path_factory):
    return project_with_masks(tmp_path_factory.mktemp("masks"))


@pytest.fixture
def project(_made_once, tmp_path):
    return shutil.copytree(_made_once, tmp_path / "p")


def test_a_run_is_scored_against_the_outlines(project):
    severity = orchard("evaluate", project, 1)["severity"]
    assert (severity["pairs"], severity["missed"]) == (12, 0)
    bias = severity["bias"]
    assert bias["low"] < bias["value"] == pytest.approx(11 / 4, rel=0.03)
    assert 0.85 < severity["classes"]["rust"]["concordance"]["value"] < 0.95


def test_proposed_outlines_are_no_truth(project):
    with Project(project) as opened, opened.writing() as db:
        proposal = codec.pack(Outline.of([[100, 100, 110, 100, 110, 110]], proposed=True))
        db.execute(boxes.update().values(proposal=proposal, outline=None))
    assert orchard("evaluate", project, 1)["severity"]["pairs"] == 0


def test_a_class_that_is_no_lesion_today_has_no_severity(project):
    with Project(project) as opened:
        assert cards.card_of(opened, runs.get(opened, 1))[0].segmented == (0, 1)
        orchard("classes", project, "--set", "rust=object")
        assert cards.card_of(opened, runs.get(opened, 1))[0].segmented == ()
    assert orchard("evaluate", project, 1)["severity"] is None


def imported(project, content, *options, status=0):
    table = write(project.parent / "scores.csv", content)
    report = orchard("visual-scores", project, table, *options, status=status)
    with Project(project) as opened:
        return report, [(each.rater, each.percent) for each in visual_scores.listed(opened)]


@pytest.mark.parametrize(
    "content",
    [
        "photo,severity\nIMG_1.jpg,2.5\nIMG_2.jpg,30",
        "\ufeffTrial 4;\r\nPhoto;Plot;Severity (%)\r\n"
        "img_1;7;2,5\r\nIMG_2.JPG;8;30 %\r\nIMG_3;9;n/a\r\n",
        "File name\tRust\nC:\\in\\test\\IMG_1.jpg\t2.5\ntest/IMG_2.jpg\t30".encode("utf-16"),
    ],
)
def test_visual_scores_are_read_as_people_save_them(project, content):
    report, scores = imported(project, content)
    assert (report["problems"], scores) == ([], [("", 2.5), ("", 30)])


def test_small_whole_numbers_may_be_classes_so_she_is_asked(project):
    content = "photo,score A,score B\nIMG_1,1,2\nIMG_2,0,9\nIMG_77,1,1"
    assert "--as classes" in imported(project, content, status=2)[0]["error"]
    assert "no scale" in imported(project, content, "--as", "classes", status=2)[0]["error"]
    orchard("scale", project, "--preset", "0-5")
    report, scores = imported(project, content, "--as", "classes")
    assert sorted(scores) == [("A", 0), ("A", 2.5), ("B", 7.5)]
    assert "“9” is no class" in report["problems"][0]
    assert "no photo “IMG_77”" in report["problems"][1]


def test_visual_scores_are_compared_with_the_run_and_reach_the_report(project, tmp_path):
    imported(project, "photo,%\n" + "\n".join(f"IMG_{n},{2.5 * n + 3}" for n in range(12)))
    (run,) = orchard("compare", project, 1, "--out", tmp_path / "out")["runs"]
    assert run["severity"]["raters"][""]["bias"]["value"] == pytest.approx(3, abs=0.2)
    assert (tmp_path / "out" / "Visual scores and your outlines.png").is_file()
    assert orchard("visual-scores", project, "--clear") == {"scores": 0}
    assert orchard("evaluate", project, 1)["severity"]["raters"] == {}


def test_a_faulty_scale_is_refused_and_the_old_one_stays(project):
    before = orchard("scale", project, "--preset", "horsfall-barratt")
    for classes, cause in ((("a=0", "b=much"), "no number"), (("a=0", "b=50"), "reach 100")):
        assert cause in orchard("scale", project, *classes, status=2)["error"]
    assert orchard("scale", project) == before
    assert orchard("scale", project, "--clear") == {"scale": []}
