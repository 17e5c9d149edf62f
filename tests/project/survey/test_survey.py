import csv
import hashlib
import json
import os
import sys
from dataclasses import replace
from datetime import datetime
from pathlib import Path, PurePosixPath, PureWindowsPath

import cv2
import pytest
from PIL import Image
from support.colour_model import CARD, exif_bytes, write_model, write_photo
from support.factories import details, orchard
from support.videos import write_video

from workbench.agronomy.survey import UNKNOWN
from workbench.domain.errors import UserError
from workbench.inference.card import ClassErrors, ModelScores
from workbench.inference.model_file import ModelFile
from workbench.inference.places import place_of
from workbench.inference.sources import own_name, title_of_names
from workbench.inference.video import Recorder, Video
from workbench.project.labels import photos
from workbench.project.store.folder import Project
from workbench.project.store.undo import History
from workbench.project.survey import seasons, to_labels
from workbench_db import tables

RED, GREEN, BLUE = CARD.classes


@pytest.fixture
def field(tmp_path):
    """East has red on two of four photos, and healthy green on one. West has blue on its one."""
    folder = tmp_path / "field"
    for n, colour in enumerate(("red", "#f00000", "green", "black")):
        exif = exif_bytes("2026:06:01", (33.9 + n / 1000, 18.4))
        write_photo(folder / "east" / f"{n}.png", colour, exif=exif)
    write_photo(folder / "2026-07-15" / "<west>" / "DCIM" / "0.png", "blue")
    return folder


@pytest.fixture
def model(field, tmp_path):
    mark = hashlib.sha256((field / "east" / "0.png").read_bytes()).hexdigest()[:10]
    tested = ModelScores("test", 9, 0.5, 0.3, (ClassErrors(10, 2, 12, 4, 9, 1, 0, 0),) * 3)
    card = replace(CARD, healthy=(GREEN,), trained_on=(mark,), tested=tested)
    return write_model(tmp_path / "vine.onnx", card.to_metadata())


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_a_survey_leaves_out_what_would_mislead_and_names_its_units(model, field, tmp_path):
    (field / "east" / "copy.png").write_bytes((field / "east" / "1.png").read_bytes())
    result = orchard("detect", model, field, "--out", tmp_path / "o", "--confidence", 0.4)
    assert (result["photos"], result["counted"], result["survey"]) == (6, 3, None)
    table = {
        (r["block"], r["date"], r["class"], r["measure"]): r
        for r in rows(tmp_path / "o" / "survey.csv")
    }
    share = table["east", "2026-06-01", "'=1+1", "photos showing it"]
    assert [share[k] for k in ("photos", "photos_trained_on", "photos_left_out", "unit")] == [
        *("2", "1", "2", "% of photos examined")
    ]
    # The model's record is of another confidence.
    assert [share[k] for k in ("value", "low95", "basis")] == ["50.0", "", "raw count"]
    assert table["all", "all", "Any finding", "incidence"]["value"] == "66.667"
    assert ("east", "2026-06-01", GREEN, "incidence") not in table
    flags = {r["photo"]: (r["unfamiliar"], r["left_out"]) for r in rows(tmp_path / "o/photos.csv")}
    assert [flags[f"east/{n}.png"] for n in (0, 1, 3)] == [
        *(("0", "trained on"), ("0", ""), ("1", "no organ"))
    ]
    points = json.loads((tmp_path / "o" / "survey.geojson").read_text())["features"]
    assert points[0]["geometry"]["coordinates"] == pytest.approx([18.4, -33.9])
    assert [point["properties"]["trained_on"] for point in points] == [True, False, False, False]


@pytest.mark.parametrize(
    ("name", "taken", "place"),
    [
        ("a.jpg", None, ("Merlot", "2026-05-01")),
        ("DCIM/100APPLE/a.jpg", datetime(2026, 8, 9), ("Merlot", "2026-08-09")),
        ("row 7 20260603/north/a.jpg", None, ("row 7/north", "2026-06-03")),
        ("101/a.jpg", None, ("101", "2026-05-01")),
    ],
)
def test_block_and_date_come_from_folders_and_exif(name, taken, place):
    assert place_of(name, Path("/farm/Merlot 2026-05-01", name), taken) == place


def test_the_project_knows_better_and_keeps_the_survey(model, field, tmp_path):
    orchard("import", tmp_path / "p", field / "east" / "3.png")
    with Project(tmp_path / "p") as project:
        photos.set_places(History(project), [1], {"block": "Chenin"})
    orchard("detect", model, field, "--out", tmp_path / "o", "--project", tmp_path / "p")
    with Project(tmp_path / "p") as project:
        kept = seasons.load(project)
        listed = kept.season.surveys[0].photos.listed
        assert [photo.block for photo in listed] == ["<west>", "east", "east", "east", "Chenin"]
        assert CARD.groups.counts(listed[1].tallies) == [1, 0, 0]
        ids, problems = to_labels.import_photos(project, [kept.detections((0, n)) for n in (3, 4)])
    assert (ids, problems) == ([2, 1], [])
    assert {n: d.block for n, d in details(tmp_path / "p").items()} == {
        "3.png": "Chenin",
        "east/2.png": "east",
    }


def test_a_survey_stores_no_sentence_and_older_sentences_still_show(model, field, tmp_path):
    (field / "east" / "bad.jpg").write_bytes(b"no photo")
    sources = [field / "east" / name for name in ("0.png", "1.png", "2.png", "bad.jpg")]
    orchard("import", tmp_path / "p", sources[0])
    result = orchard(
        "detect", model, *sources, "--out", tmp_path / "o", "--project", tmp_path / "p"
    )
    with Project(tmp_path / "p") as project:
        stored = seasons.load(project).surveys[0]
        assert stored.title == "0.png, 1.png, 2.png and more"
        assert list(map(str, stored.problems)) == result["problems"]
        with project.writing() as db:
            row = db.execute(tables.surveys.select()).one()
            assert row.title == "0.png, 1.png, 2.png"
            assert [problem["reason"] for problem in row.totals["problems"]] == ["damaged"]
            older = {"photos": 3, "frames": 0, "detections": 3, "problems": ["a.jpg is damaged."]}
            db.execute(tables.surveys.update().values(totals=older, title="Drive E"))
        stored = seasons.load(project).surveys[0]
    assert (stored.title, stored.problems) == ("Drive E", ["a.jpg is damaged."])


def test_video_is_marked_frame_by_frame_and_stays_out_of_the_survey(model, field):
    write_video(field / "walk é 100%.avi", [(255, 0, 0)] * 3 + [(0, 0, 0)] * 4)
    write_video(field / "east" / "0.avi", [(255, 0, 0)])  # As an iPhone's Live Photo has.
    (field / "bad.mp4").write_bytes(b"no video")
    for _ in range(2):  # The second time, its own pictures lie in the folder.
        result = orchard("detect", model, field, "--out", field / "o", "--marked")
        assert (result["photos"], result["frames"]) == (5, 7)
    assert [problem.split()[0] for problem in result["problems"]] == ["bad.mp4"]
    names = [row["photo"] for row in rows(field / "o" / "detections.csv")]
    assert names[-3:] == [f"walk é 100%.avi#{n}" for n in (1, 2, 3)]
    assert len(json.loads((field / "o" / "detections.json").read_text())) == len(names)
    assert len(rows(field / "o" / "photos.csv")) == 5 * 3
    marked = field / "o" / "marked"
    assert cv2.VideoCapture(str(marked / "walk é 100%.avi.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) == 7
    with Image.open(marked / "east" / "0.png.jpg") as picture:
        assert picture.getpixel((9, 40))[1] > 80  # The box's orange, on red.


def test_a_video_that_breaks_off_is_named(model, tmp_path):
    video = write_video(tmp_path / "cut.avi", [(n, 0, 0) for n in range(60)])
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    (problem,) = orchard("detect", model, video, "--out", tmp_path / "o")["problems"]
    assert "breaks off" in problem


def test_every_table_tells_excel_that_it_is_utf_8(model, field, tmp_path):
    orchard("detect", model, field, "--out", tmp_path / "o")
    starts = [path.read_bytes()[:3] for path in (tmp_path / "o").glob("*.csv")]
    assert starts == [b"\xef\xbb\xbf"] * 3


@pytest.mark.parametrize(
    ("root", "title"),
    [
        (PureWindowsPath("e:/"), "Drive E"),
        (PureWindowsPath("//farm/vines/"), "vines"),
        (PurePosixPath("/"), "Root folder"),
    ],
)
def test_a_drives_root_has_a_title_and_is_no_block(root, title):
    assert title_of_names([own_name(root)]) == title
    assert place_of("DCIM/a.jpg", root / "DCIM/a.jpg", None) == (UNKNOWN, UNKNOWN)
    assert place_of("east/a.jpg", root / "east/a.jpg", None) == ("east", UNKNOWN)


@pytest.mark.parametrize(
    ("rate", "size", "written"),
    [
        (119.937, (127, 63), 119.94),
        (29.97003, (1, 1), 29.97),
        (959.04, (9000, 16), 959),
        (0.5, (64, 64), 0.5),
        *((rate, (64, 64), 25) for rate in (0, -1, 90000, float("nan"), float("inf"))),
    ],
)
def test_a_video_of_any_rate_and_size_can_be_marked(tmp_path, rate, size, written):
    recorder = Recorder(tmp_path / "a.mp4", rate)
    for _ in range(3):
        recorder.add(Image.new("RGB", size, "red"))
    recorder.close()
    video = Video(tmp_path / "a.mp4", "a.mp4")
    assert video.rate == pytest.approx(written)
    assert [frame.getpixel((0, 0))[0] > 230 for frame in video.frames()] == [True] * 3


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse these names")
def test_odd_names_rates_and_dates_are_all_surveyed_and_marked(model, tmp_path):
    folder, no_text = tmp_path / "odd", os.fsdecode(b"vi\xf1a")
    names = ["x" * 250 + "1.png", "x" * 250 + "2.png", "a.png", "a.png.jpg", "CON/row. /a.png"]
    for n, name in enumerate([*names, f"{no_text}/a.png"]):
        write_photo(
            folder / name, (255, n, 0), exif=exif_bytes(("0001:01:01", "2026:06:01")[n % 2])
        )
    for name in (no_text, "y" * 251):
        write_video(folder / "a.avi", [(255, 0, 0)] * 2, rate=119.937).rename(
            folder / f"{name}.avi"
        )
    (folder / f"bad {no_text}.jpg").write_bytes(b"no photo")
    orchard("import", tmp_path / "p", folder / "a.png")
    options = "--marked", "--report", "--project", tmp_path / "p"
    result = orchard("detect", model, folder, "--out", tmp_path / "o", *options)
    assert (result["photos"], result["frames"], len(result["problems"])) == (6, 4, 1)
    with Project(tmp_path / "p") as project:
        assert list(map(str, seasons.load(project).surveys[0].problems)) == result["problems"]
    assert sum(path.is_file() for path in (tmp_path / "o" / "marked").rglob("*")) == 8
    assert (tmp_path / "o" / "marked" / "_CON" / "row" / "a.png.jpg").exists()


@pytest.mark.parametrize("error", [MemoryError(), KeyError(7), UserError("It could not be run.")])
def test_any_trouble_with_one_photo_is_named_and_the_rest_go_on(
    model, field, tmp_path, monkeypatch, error
):
    raw = ModelFile._run

    def failing_on_blue(self, pixels, names):
        if pixels[0, 0, 2] > 200:
            raise error
        return raw(self, pixels, names)

    monkeypatch.setattr(ModelFile, "_run", failing_on_blue)
    write_video(field / "blue.avi", [(0, 0, 255)])
    result = orchard("detect", model, field, "--out", tmp_path / "o", "--marked")
    assert result["photos"] == 4
    named = [problem.split()[0] for problem in result["problems"]]
    assert named == ["2026-07-15/<west>/DCIM/0.png", "blue.avi"]


def test_what_every_photo_would_meet_ends_the_survey(model, field, tmp_path):
    failed = orchard("detect", model, field, "--out", tmp_path / "o", "--confidence", 50, status=2)
    assert failed["error"].startswith("A confidence of 50")
    assert not (tmp_path / "o").exists()


def test_a_folder_that_cannot_be_listed_is_named(model, field, tmp_path, monkeypatch):
    scandir = os.scandir

    def refusing(path):
        if str(path).endswith("east"):
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    result = orchard("detect", model, field, "--out", tmp_path / "o")
    assert (result["photos"], len(result["problems"])) == (1, 1)
    assert "east" in result["problems"][0]
    failed = orchard("detect", model, field / "east", "--out", tmp_path / "o", status=2)
    assert "Permission denied" in failed["error"]
