"""A model's boxes on their way to being a person's, or to being turned down."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from sqlalchemy import select

from workbench.domain.boxes import Boxes, Floats
from workbench.evaluation.suggestions import undecided
from workbench.project.labels import boxes
from workbench.project.labels.boxes import Box, corner_columns
from workbench.project.store.folder import Project
from workbench.project.store.undo import History
from workbench_db import tables

BACKGROUND = "Background model"
REMEMBERED = 300
"""How many of the latest offers their receiver keeps. Older ones are made again."""
_MOST = 600


@dataclass(frozen=True, eq=False)
class PhotoSuggestions:
    """What one model sees in one photo. Its `found.classes` are ids of classes."""

    photo: int
    found: Boxes
    model: str
    run: int | None


def still_open(project: Project, offer: PhotoSuggestions, present: Sequence[Box]) -> list[Box]:
    """The best first. Their ids are below 0, and stay the same for as long as the offer does."""
    found = offer.found[:_MOST]
    ids = {tuple(row): -n for n, row in enumerate(found.rows().tolist(), 1)}
    left = undecided(found, boxes.as_arrays(present), decided(project, offer.photo))
    return [
        Box(
            tuple(row[:4]),
            int(row[4]),
            False,
            ids[tuple(row)],
            offer.photo,
            offer.model,
            offer.run,
            row[5],
        )
        for row in left.rows().tolist()
    ]


def decided(project: Project, photo: int) -> Floats:
    table = tables.decisions
    with project.reading() as db:
        query = select(*table.c["x1", "y1", "x2", "y2"]).where(table.c.photo_id == photo)
        return np.array([tuple(row) for row in db.execute(query)], float).reshape(-1, 4)


def reject(history: History, chosen: Sequence[Box]) -> None:
    with history.editing("reject suggestions", chosen[0].photo) as editor:
        rows = [corner_columns(box.corners) | {"photo_id": box.photo} for box in chosen]
        editor.insert(tables.decisions, rows)


def accept(history: History, chosen: Sequence[Box]) -> list[int]:
    """Each also counts as decided, so that it does not return when its box is moved or deleted."""
    with history.editing("accept suggestions"):
        reject(history, chosen)
        return boxes.add(history, chosen[0].photo, [replace(b, confidence=None) for b in chosen])


def editing(
    history: History, chosen: Sequence[Box], change: Callable[[History, list[int]], object]
) -> list[int]:
    """Make a change to boxes and suggestions alike, which accepts the latter. Gives their ids."""
    suggested = [box for box in chosen if box.suggested]
    with history.editing("accept a suggestion with a change" if suggested else ""):
        new = iter(accept(history, suggested) if suggested else ())
        ids = [next(new) if box.suggested else box.id for box in chosen]
        change(history, ids)
    return ids


def remove(history: History, chosen: Sequence[Box]) -> None:
    """Delete the boxes among these, and reject the suggestions."""
    with history.editing(""):
        if ids := [box.id for box in chosen if not box.suggested]:
            boxes.delete(history, ids)
        if suggested := [box for box in chosen if box.suggested]:
            reject(history, suggested)
