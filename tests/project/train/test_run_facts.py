"""A run stores facts, and reads as it did when it stored sentences."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from support.fake_runs import add_run
from support.paths import STORED

from workbench.jobs import events
from workbench.jobs.notes import Note, NoteId
from workbench.project.assist import suggestions
from workbench.project.compare import studies
from workbench.project.labels import boxes
from workbench.project.store.folder import Project
from workbench.project.train import runs, unpacking
from workbench_db import tables

SUPPLY = (
    "To supply them, save https://example.org/a.pth on any computer, and choose its folder under "
    "Train, More, or with --weights."
)
NOTES = (
    f"The SAM 2.1 (tiny) weights could not be downloaded. {SUPPLY} "
    f"The DINOv2-S weights arrived damaged, or are not the expected file. {SUPPLY} "
    "Quick cannot train without them, and is left out. GFCD-YOLOXS trains in its place. "
    "The memory ran short, so photos now go through 4 at a time. "
    "To end on time, this run is validated on 2 of the 40 validation photos. "
    "The loss stopped being a number, so training went back a little and goes on in full precision."
)
PLAN = "{} starts from run 1 and sees photos at 128 pixels, 8 at a time, for 160 epochs on {}."
RELEASED = [
    {
        "detector": "ftr-yolo",
        "suffix": "ResNet-18",
        "title": "FTR-YOLO (ResNet-18, as published)",
        "plan": PLAN.format("FTR-YOLO", "NVIDIA GeForce RTX 3060 (Laptop) (bf16)"),
        "message": NOTES,
    },
    {
        "detector": "gone",
        "title": "Gone (v2), Wide, deep, seed 0",
        "plan": PLAN.format("Gone (v2)", "a GPU (mixed precision)"),
        "message": "No validation photo has a box, so the last weights are kept, without a score. "
        "The worker met a fault (KeyError: 'x').",
        "study": {"number": 1, "title": "Gone (v2)'s sizes", "variant": "Wide, deep"},
    },
    {
        "detector": "gfcd-yoloxs",
        "title": "GFCD-YOLOXS (as published), One, seed 0",
        "plan": PLAN.format("GFCD-YOLOXS", "the CPU (fp32)"),
        "study": {"number": 2, "title": "GFCD-YOLOXS's edges", "variant": "One"},
    },
    {
        "detector": "tiny",
        "title": "Tiny, seed 0",
        "plan": PLAN.format("Tiny", "the CPU (bf16)"),
        "study": {"number": 3, "title": "Seeds of run 1, 2", "variant": "As run 1: Tiny"},
    },
    {"detector": "rival", "title": "YOLOv8 (as published)", "plan": "", "state": "rival"},
]
SOURCES = ["Background model of 1,200 photos", "Background model for mistakes", "SAM 2.1 (tiny)"]


@pytest.fixture
def released(tmp_path):
    """A released project, with further rows as that version wrote them."""
    folder = shutil.copytree(STORED / "0002-unfinished" / "project", tmp_path / "project")
    with closing(sqlite3.connect(folder / "project.db")) as db, db:
        recipe = json.loads(db.execute("SELECT recipe FROM runs").fetchone()[0])
        for row in RELEASED:
            start = {"title": "run 1", "suffix": row.get("suffix", ""), "weights": [], "run": 1}
            db.execute(
                "INSERT INTO runs (snapshot_id, started_at, state, title, plan, message, recipe,"
                " start, study) VALUES (1, '2027-01-01 10:00:00.000000', ?, ?, ?, ?, ?, ?, ?)",
                (
                    *(row.get("state", "finished"), row["title"], row["plan"]),
                    row.get("message", ""),
                    json.dumps(recipe | {"detector": row["detector"]}),
                    json.dumps(start),
                    row.get("study") and json.dumps(row["study"]),
                ),
            )
        for box, source in enumerate(SOURCES, 1):
            db.execute("UPDATE boxes SET model = ? WHERE id = ?", (source, box))
        db.execute("INSERT INTO settings VALUES (9, 'scored weights of run 1', '\"c0ffee\"')")
    with Project(folder) as project:
        yield project


def test_released_runs_become_facts_and_read_as_they_did(released):
    converted = runs.listed(released)[2:]
    assert [(run.title, run.plan, run.message) for run in converted] == [
        (row["title"], row["plan"], row.get("message", "")) for row in RELEASED
    ]
    assert [run.as_published for run in converted] == [True, False, True, False, False]
    unparsed = [n.text for run in converted for n in run.notes if n.id == NoteId.VERBATIM]
    assert unparsed == ["The worker met a fault (KeyError: 'x')."]
    assert studies.listed(released) == {
        row["study"]["number"]: row["study"]["title"] for row in RELEASED if "study" in row
    }
    accepted = boxes.with_ids(released, [1, 2, 3])
    assert [box.model for box in accepted] == ["background:1200", "cross-validation", "sam"]
    assert [suggestions.source_title(released, box) for box in accepted] == SOURCES
    with released.reading() as db:
        assert db.execute(tables.runs.select()).first().scored_weights == "c0ffee"
    assert released.setting("scored weights of run 1") is None


def test_a_study_repeats_a_published_recipe_as_published(released):
    variants = studies.of_recipes(released, [3]).variants.values()
    assert [request.as_published for request in variants] == [True]


def test_notes_and_failures_leave_no_sentence_in_the_table(released):
    run = add_run(released, own=0.5)
    note = events.Noted(Note(NoteId.BATCH_REDUCED, {"batch": 2}))
    with released.writing() as db:
        for event in (note, note, events.Failed("The card fell out.")):
            runs.record_event(released, db, run, event)
        row = str(db.execute(tables.runs.select().where(tables.runs.c.id == run)).one())
    assert "card fell" not in row
    assert "memory" not in row
    assert runs.get(released, run).message == (
        "The memory ran short, so photos now go through 2 at a time. The card fell out."
    )


def test_a_released_packs_notes_come_back_as_ids(released, tmp_path):
    pack = shutil.copytree(STORED / "0002-unfinished" / "pack", tmp_path / "pack")
    first, *rest = (pack / events.EVENTS).read_text().splitlines()
    text = "The memory ran short, so photos now go through 4 at a time."
    note = json.dumps({"event": "Noted", "text": text})
    cut_short = first[:20] + first
    (pack / events.EVENTS).write_text("\n".join([first, note, cut_short, *rest]))
    run = unpacking.unpack(released, pack)
    assert (run.state, run.notes) == ("finished", (Note(NoteId.BATCH_REDUCED, {"batch": 4}),))
