"""`detect --out` and `compare --out` replace all that they wrote, and nothing else."""

import codecs
import errno
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support.colour_model import CARD, write_model, write_photo
from support.factories import orchard, write
from support.simulation import compared
from support.videos import write_video

from workbench.domain import files
from workbench.domain.boxes import Boxes
from workbench.domain.errors import UserError
from workbench.domain.photo import Photo
from workbench.inference.batch import Options, detect
from workbench.project.store.folder import Project
from workbench.project.survey import surveys
from workbench.reports import comparison_report, survey_report

TABLES = {"detections.csv", "detections.json", "photos.csv", "survey.csv", "survey.geojson"}
MANIFEST = ".orchard-detect.json"


def write_released_report(_, folder):
    ending = "Made with Orchard Workbench on 2026-06-01.</p>\n</body>\n</html>"
    write(folder / "report.html", f"<!doctype html>\n<title>Survey: May</title>{ending}".encode())


@pytest.fixture
def model(tmp_path):
    return write_model(tmp_path / "vine.onnx", CARD.to_metadata())


@pytest.fixture
def survey(model, tmp_path, monkeypatch):
    """Surveys May's or June's photos into `out`, with a report that is quickly made."""
    monkeypatch.setattr(survey_report, "write_report", write_released_report)
    write_photo(tmp_path / "may" / "east" / "a.png")
    write_video(tmp_path / "may" / "walk.avi", [(255, 0, 0)] * 2)
    write_photo(tmp_path / "june" / "west" / "b.jpg", "blue")

    def run(month, *options, status=0):
        words = model, tmp_path / month, "--out", tmp_path / "out", *options
        return orchard("detect", *words, status=status)

    return run


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def held(folder):
    """Every file's bytes, and every empty folder."""
    return {
        path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() or not any(path.iterdir())
    }


def as_released(folder):
    for path in folder.glob(".orchard-*.json"):
        path.unlink()
    for path in folder.glob("*.csv"):
        path.write_bytes(path.read_bytes().removeprefix(codecs.BOM_UTF8))


@pytest.mark.parametrize("released", [False, True])
def test_all_earlier_results_go_and_the_users_files_stay(survey, out, released):
    survey("may", "--marked", "--report")
    if released:
        as_released(out)
    write(out / "notes.csv", "rain")
    write(out / "marked" / "for the talk.jpg", (out / "marked/east/a.png.jpg").read_bytes())
    survey("june", "--marked")
    mine = {"notes.csv", "marked/for the talk.jpg"}
    assert set(held(out)) == {*TABLES, MANIFEST, "marked/west/b.jpg", *mine}
    survey("may")
    assert set(held(out)) == {*TABLES, MANIFEST, *mine}


@pytest.mark.parametrize("earlier", ["none", "listed", "released"])
@pytest.mark.parametrize("name", [*sorted(TABLES), "report.html", "marked/west/b.jpg"])
def test_a_users_file_in_the_way_is_named_and_nothing_changes(survey, out, earlier, name):
    if earlier != "none":
        survey("june", "--marked", "--report")
    if earlier == "released":
        as_released(out)
    if name.endswith(".jpg"):
        write_photo(out / name)
    else:
        write(out / name, held(out).get(name, b"") + b"my own,note\r\n")
    before = held(out)
    error = survey("june", "--marked", "--report", status=2)["error"]
    assert str(out / name) in error or (earlier, name) == ("released", "detections.json")
    assert held(out) == before


def test_a_report_that_the_user_has_edited_stays(survey, out):
    survey("may", "--report")
    write(out / "report.html", "mine now")
    survey("june")
    assert (out / "report.html").read_text() == "mine now"


def test_a_refusal_comes_before_any_work_and_again_after_it(survey, model, out, tmp_path):
    def save_meanwhile(_):
        write(out / "photos.csv", "mine")

    for on_photo in (save_meanwhile, pytest.fail):
        with pytest.raises(UserError, match=r"photos\.csv is your own"):
            detect(model, [tmp_path / "june"], out, on_photo=on_photo)
        assert held(out) == {"photos.csv": b"mine"}


def test_a_manifest_reaches_nothing_outside_its_folder(survey, out, tmp_path):
    survey("june")
    listed = json.loads((out / MANIFEST).read_bytes())
    copy = write(tmp_path / "kept" / "photos.csv", (out / "photos.csv").read_bytes())
    (out / "link").symlink_to(copy.parent)
    paths = "../kept/photos.csv", str(copy), "link/photos.csv"
    write(out / MANIFEST, listed | dict.fromkeys(paths, listed["photos.csv"]))
    survey("may")
    assert copy.exists()


def test_a_table_that_excel_opens_meanwhile_leaves_the_earlier_set_whole(
    survey, model, out, tmp_path, monkeypatch
):
    survey("may", "--marked", "--report")
    before, replace = held(out), Path.replace

    def refusing(source, target):
        if out / "survey.csv" in (source, target):
            raise PermissionError(errno.EACCES, "In use", str(source))
        return replace(source, target)

    monkeypatch.setattr(files, "_RETRY_SECONDS", ())
    for on_photo in (lambda _: monkeypatch.setattr(Path, "replace", refusing), pytest.fail):
        with pytest.raises(UserError, match=r"survey\.csv .* in use"):
            detect(model, [tmp_path / "june"], out, Options(marked=True), on_photo=on_photo)
        assert held(out) == before


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
@pytest.mark.parametrize("how", [signal.SIGTERM, 9])
def test_a_kill_leaves_the_earlier_results_whole(survey, model, out, tmp_path, how):
    survey("may", "--marked", "--report")
    before = held(out)
    script = f"""
import os, sys
from workbench.cli import main
from workbench.inference import outputs
outputs.write_survey = lambda *_: os.kill(os.getpid(), {int(how)})
sys.exit(main())
"""
    words = "detect", model, tmp_path / "june", "--out", out, "--marked"
    status = subprocess.run([sys.executable, "-c", script, *words]).returncode
    assert status == (-9 if how == 9 else 130)
    left = {k: v for k, v in held(out).items() if how != 9 or not k.startswith(files.STAGING)}
    assert left == before
    survey("june")
    assert set(held(out)) == {*TABLES, MANIFEST}


def test_a_projects_report_joins_a_surveys_tables_and_goes_with_them(survey, out, tmp_path):
    orchard("import", tmp_path / "p", tmp_path / "june")
    survey("june", "--project", tmp_path / "p")
    orchard("report", tmp_path / "p", "--out", out)
    assert set(held(out)) == {*TABLES, MANIFEST, "report.html"}
    survey("may")
    assert set(held(out)) == {*TABLES, MANIFEST}


def test_a_killed_surveys_folder_is_cleared_from_the_project(survey, tmp_path):
    orchard("import", tmp_path / "p", tmp_path / "june")
    with Project(tmp_path / "p") as project:
        first = surveys.prepare_folder(project, [Path("/")])
        write(first / files.STAGING / "new" / "photos.csv", "half")
        assert surveys.prepare_folder(project, [Path("/")]) == first
    assert not first.exists()
    assert not first.name.endswith(" ")


@pytest.mark.parametrize("released", [False, True])
def test_a_comparison_replaces_only_its_own_files(out, monkeypatch, released):
    def write_files(name):
        truth = Boxes.of([(0, 0, 10, 10)], [0])
        photos = [Photo(1, Path(), 100, 100, truth)]
        comparison_report.write_files(compared(photos, [truth], classes=("a",), name=name), out)

    monkeypatch.setattr(comparison_report, "save", lambda _, path: write(path, "by Matplotlib"))
    write_files("First")
    assert any("First" in name for name in held(out))
    if released:
        as_released(out)
    write_files("Second")
    assert released or not any("First" in name for name in held(out))
    write(out / "Overview.csv", "mine")
    before = held(out)
    with pytest.raises(UserError, match=r"Overview\.csv is your own"):
        write_files("Third")
    assert held(out) == before
