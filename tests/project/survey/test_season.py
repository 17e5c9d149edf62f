import re
import shutil
from dataclasses import replace

import pytest
from support.factories import contents, orchard, write
from support.seasons import SCAB, TESTED, UNTESTED, rows, survey, write_answers, write_block

from workbench.agronomy.measures import SHARE
from workbench.agronomy.outlook import outlook
from workbench.inference import outputs
from workbench.project.store.folder import Project
from workbench.project.survey import seasons, surveys
from workbench.reports import survey_report


def load(tmp_path):
    with Project(tmp_path / "p") as project:
        return seasons.load(project)


def scab(tmp_path):
    """The rows of survey.csv for the share of photos with scab, by block and date."""
    outputs.write_figures(tmp_path / "s.csv", load(tmp_path).season)
    own = (
        r
        for r in rows(tmp_path / "s.csv")
        if (r["class"], r["measure"]) == (f"'{SCAB}", SHARE.csv_name)
    )
    return {(row["block"], row["date"]): row for row in own}


def overall(tmp_path):
    row = scab(tmp_path)["all", "2026-06-01"]
    return row["basis"], *(float(row[key] or "nan") for key in ("low95", "value", "high95"))


def check(tmp_path, *options, status=0):
    return orchard("spot-check", tmp_path / "p", 1, *options, status=status)


def test_a_spot_check_corrects_a_model_whose_record_is_wrong(tmp_path):
    survey(tmp_path, write_block(tmp_path / "east", red=24, photos=60))
    assert overall(tmp_path)[::2] == ("test record", 25)
    first, second = (check(tmp_path, "--photos", n)["photos"] for n in (25, 20))
    assert len({*first, *second}) == 45
    answers = write_answers(tmp_path / "a.csv", first + second, sick=42)
    assert check(tmp_path, "--answers", answers)["checked"] == 45
    basis, low, _, high = overall(tmp_path)
    assert basis == "spot check" and 35 < low < 70 < high

    rest = check(tmp_path, "--photos", 99)["photos"]
    check(tmp_path, "--answers", write_answers(tmp_path / "a.csv", rest, sick=42))
    assert (len(rest), overall(tmp_path)[2]) == (15, 70)


def test_answers_that_she_picks_are_no_sample(tmp_path):
    survey(tmp_path, write_block(tmp_path / "east", red=20, photos=40), card=UNTESTED)
    drawn = check(tmp_path, "--photos", 30)["photos"]
    picked = [name for name in drawn[1:] if name < "20"]
    result = check(tmp_path, "--answers", write_answers(tmp_path / "a.csv", picked, sick=0))
    assert (result["checked"], result["sampled"]) == (len(picked), 0)
    assert overall(tmp_path)[::2] == ("raw count", pytest.approx((20 - len(picked)) * 2.5))


@pytest.mark.parametrize(
    "text",
    [
        "photo,class,x1,y1,x2,y2\n00.png,,,,,\n01.png,sound,8.5,16,32,60\n02.png,?,,,,",
        "\ufeffSpot check\r\n\r\nPhoto;Class;X1;Y1;X2;Y2;\r\n"
        "00.PNG\r\nD:\\east\\01.png; Sound ;32;60;8,5;16;\r\n"
        "02.png;?",
    ],
)
def test_answers_as_they_are_saved_can_join_the_labels(tmp_path, text):
    survey(tmp_path, write_block(tmp_path / "east", red=2, photos=3))
    result = check(tmp_path, "--answers", write(tmp_path / "a.csv", text), "--label")
    assert (result["checked"], result["labelled"]) == (2, 2)
    labels = contents(tmp_path / "p")
    assert (labels["00.png"], labels["01.png"]) == (
        ("done", []),
        ("done", [("sound", 8.5, 16, 32, 60)]),
    )
    assert check(tmp_path, "--label")["labelled"] == 0


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("9.png,sound,1,1,9,9", "line 3: The survey has no photo “9.png”"),
        ("01.png,rot,1,1,9,9", "no class “rot”"),
        ("01.png,,1,1,9,9", "has no class"),
        ("01.png,sound,1,1,x,9", "“x” is not a number"),
        ("01.png,sound,.1,.1,.9,.9", "give them in pixels"),
    ],
)
def test_a_faulty_answer_is_named_and_none_is_kept(tmp_path, row, cause):
    survey(tmp_path, write_block(tmp_path / "east", red=1, photos=2))
    table = write(tmp_path / "a.csv", f"photo,class,x1,y1,x2,y2\n00.png,,,,,\n{row}")
    assert cause in check(tmp_path, "--answers", table, status=2)["error"]
    assert check(tmp_path)["checked"] == 0


@pytest.fixture
def two_visits(tmp_path):
    for block, red in (("east", 8), ("<west>", 8), ("north", 30)):
        write_block(tmp_path / "may" / block, red, 40, tone=len(block) + red)
    write_block(tmp_path / "june" / "east", 36, 40, "2026:06:15", (33, 18), tone=1)
    write_block(tmp_path / "june" / "<west>", 8, 40, "2026:06:16", (33.001, 18), tone=2)
    return [survey(tmp_path, tmp_path / month) for month in ("may", "june")]


def test_surveys_join_by_block_and_date_and_a_change_compares_the_same_blocks(two_visits, tmp_path):
    survey(tmp_path, tmp_path / "june")
    table, stored = scab(tmp_path), load(tmp_path)
    assert (table["east", "2026-06-15"]["photos"], table["all", "all"]["photos"]) == ("40", "200")
    assert list(stored.season.visits) == ["2026-06-01", "2026-06-15"]
    now = outlook(stored.season, stored.season.groups[SCAB], SHARE, stored.notes)
    assert [(each.place.block, each.figure.value) for each in now.blocks] == [
        ("east", pytest.approx(87.5)),
        ("<west>", pytest.approx(0)),
        ("north", pytest.approx(68.75)),
    ]
    assert (now.change.blocks, now.change.by.value) == (2, pytest.approx(43.75))
    assert 0 < now.change.by.low < 30

    orchard("season", tmp_path / "p", "--remove", 2, "--remove", 3)
    assert ("east", "2026-06-15") not in scab(tmp_path)
    assert len(orchard("season", tmp_path / "p", "--put-back", 2)["surveys"]) == 2


def test_the_reports_first_page_stands_alone(two_visits, tmp_path):
    orchard("season", tmp_path / "p", f"--threshold={SCAB}=30 %", "--spray", "2026-06-08", "$x^2$")
    words = "--site", "Viña & Co", "--author", "A. N.", "--remarks", "Wet <b>week</b>\n" * 25
    result = orchard("report", tmp_path / "p", "--out", tmp_path / "r", *words)
    page = (tmp_path / "r" / "report.html").read_text(encoding="utf-8")
    first, rest = page.split("</section>")
    for text in (
        *("Viña &amp; Co", "2026-06-15 to 2026-06-16", "It has risen since 2026-06-01"),
        *("Highest in: east", "1 surely above", "assumes that these photos are similar"),
        *("A. N.", "Wet &lt;b&gt;"),
    ):
        assert text in first
    assert first.count("data:image/jpeg") == 4
    assert ("Map:" in rest, "&lt;west&gt;" in rest, str(tmp_path) in page) == (True, True, False)
    assert page.count('src="') == page.count('src="data:')
    assert result["conclusion"][0].startswith(f"{SCAB}: on 44% (")
    assert (
        2 <= len(re.findall(rb"/Type /Page\b", (tmp_path / "r" / "report.pdf").read_bytes())) <= 5
    )

    orchard("report", tmp_path / "p", 2, "--out", tmp_path / "r", "--no-positions")
    assert "Map:" not in (tmp_path / "r" / "report.html").read_text(encoding="utf-8")
    assert {row["date"] for row in rows(tmp_path / "r" / "survey.csv")} == {
        "2026-06-15",
        "2026-06-16",
        "all",
    }


def test_a_block_finished_next_morning_and_a_model_of_other_classes_hide_nothing(tmp_path):
    write_block(tmp_path / "east", 8, 8)
    survey(tmp_path, tmp_path / "east", card=UNTESTED)
    survey(tmp_path, write_block(tmp_path / "later" / "east", 0, 2, "2026:06:02"), card=UNTESTED)
    survey(tmp_path, tmp_path / "east", card=replace(UNTESTED, classes=("a", "b", "c")))
    stored = load(tmp_path)
    now = outlook(stored.season, stored.season.groups[SCAB], SHARE, stored.notes)
    assert (now.overall.value, [each.figure.photos for each in now.blocks]) == (80, [10])


def test_skips_widen_the_interval_and_a_change_of_mind_keeps_the_draw(tmp_path):
    survey(tmp_path, write_block(tmp_path / "east", red=30, photos=60))
    drawn = check(tmp_path, "--photos", 40)["photos"]
    answers = write_answers(tmp_path / "a.csv", drawn, sick=30)
    check(tmp_path, "--answers", answers)
    honest = overall(tmp_path)
    with Project(tmp_path / "p") as project:
        for keep in (True, False):
            surveys.keep_unfamiliar(project, 1, keep)
    assert overall(tmp_path) == honest
    check(tmp_path, "--answers", write(answers, answers.read_text().replace(f"'{SCAB}", "?")))
    assert overall(tmp_path)[1] < 10 < honest[1]
    assert "could not be judged" in survey_report.summary(load(tmp_path).results)[-1]


def test_what_is_left_out_is_said_first(tmp_path):
    write_block(tmp_path / "east", 1, 3)
    write_block(tmp_path / "east" / "dark", 0, 2, tone=255)
    survey(tmp_path, tmp_path / "east")
    first, *_ = survey_report.summary(load(tmp_path).results)
    assert first.startswith("2 photos of 5 are left out of the figures: no leaf")
    survey(tmp_path, tmp_path / "east", "--keep-unfamiliar", card=TESTED)
    assert overall(tmp_path)[::2] == ("raw count", 20)


def test_photos_that_have_moved_are_found_by_their_content(tmp_path):
    survey(tmp_path, write_block(tmp_path / "east", 1, 2))
    write_block(tmp_path / "disk" / "another week", 1, 2, tone=9)
    shutil.move(tmp_path / "east", tmp_path / "disk" / "east side")
    orchard("season", tmp_path / "p", "--find", tmp_path / "disk")
    with Project(tmp_path / "p") as project:
        assert seasons.load(project).detections((0, 1)).path == tmp_path / "disk/east side/01.png"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("spot-check", 7, "--photos", 1), "no survey 7"),
        (("spot-check", 1, "--photos", 0), "at least one"),
        (("season", "--threshold", "rot=5"), "no class “rot”"),
        (("season", "--threshold", "sound=5:severity"), "share, density"),
        (("season", "--threshold", "mildiú=500"), "under 100"),
        (("season", "--stage", "1/2/26", "BBCH 65"), "2026-06-30"),
    ],
)
def test_a_mistake_in_a_command_is_named(tmp_path, words, cause):
    survey(tmp_path, write_block(tmp_path / "east", 1, 2))
    assert cause in orchard(words[0], tmp_path / "p", *words[1:], status=2)["error"]
