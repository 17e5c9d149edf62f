"""Suggested boxes: which are still open, and accepting or rejecting them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from sqlalchemy import select

from workbench.api.pretrained import SAM
from workbench.domain.boxes import Boxes, Floats
from workbench.domain.i18n import tr, tr_n
from workbench.domain.outline import Corners
from workbench.evaluation.suggestions import filter_suggestions
from workbench.project.labels import box_sources, boxes
from workbench.project.labels.box_sources import CLICK_TO_BOX as CLICK_TO_BOX
from workbench.project.labels.boxes import Box, corner_columns
from workbench.project.store.folder import Project
from workbench.project.store.undo import History
from workbench.project.train import runs
from workbench_db import tables

REMEMBERED = 300
"""For how many photos the latest suggestions are kept. Older ones are made again."""
_MAX_SUGGESTIONS = 600


@dataclass(frozen=True, eq=False)
class PhotoSuggestions:
    """What one model sees in one photo. Its `detections.classes` are ids of classes."""

    photo: int
    detections: Boxes
    model: str
    """An id from `box_sources`."""
    run: int | None


def source_title(project: Project, source: Box | PhotoSuggestions) -> str:
    """The name of the model that suggested it; empty if none did."""
    if source.run is not None:
        return runs.get(project, source.run).name
    if source.model.startswith(box_sources.BACKGROUND_PREFIX):
        return background_title(int(source.model.removeprefix(box_sources.BACKGROUND_PREFIX)))
    titles = {
        CLICK_TO_BOX: SAM.title,
        box_sources.CROSS_VALIDATION: tr("Background model for mistakes"),
    }
    return titles.get(source.model, source.model)


def background_title(photos: int) -> str:
    return tr_n("Background model of {count} photo", "Background model of {count} photos", photos)


def still_open(project: Project, offered: PhotoSuggestions, present: Sequence[Box]) -> list[Box]:
    """Those not yet accepted or rejected, the best first. Ids are negative, and stable."""
    detections = offered.detections[:_MAX_SUGGESTIONS]
    ids = {key: -position for position, key in enumerate(_keys(detections), 1)}
    remaining = filter_suggestions(
        detections, boxes.as_arrays(present), decided_corners(project, offered.photo)
    )
    return [
        Box(
            corners,
            class_id,
            id=ids[corners, class_id, confidence],
            photo=offered.photo,
            model=offered.model,
            run=offered.run,
            confidence=confidence,
            outline=outline,
        )
        for (corners, class_id, confidence), outline in zip(
            _keys(remaining), remaining.each_outline, strict=True
        )
    ]


def _keys(detections: Boxes) -> Iterator[tuple[Corners, int, float]]:
    corners = map(tuple, detections.xyxy.tolist())
    return zip(corners, detections.classes.tolist(), detections.scores.tolist(), strict=True)


def decided_corners(project: Project, photo: int) -> Floats:
    table = tables.decisions
    with project.reading() as db:
        query = select(*table.c["x1", "y1", "x2", "y2"]).where(table.c.photo_id == photo)
        return np.array([tuple(row) for row in db.execute(query)], float).reshape(-1, 4)


def reject(history: History, chosen: Sequence[Box]) -> None:
    with history.editing(tr("reject suggestions"), chosen[0].photo) as editor:
        rows = [corner_columns(box.corners) | {"photo_id": box.photo} for box in chosen]
        editor.insert(tables.decisions, rows)


def accept(history: History, chosen: Sequence[Box]) -> list[int]:
    """Each also counts as decided, so that it does not return when its box is moved or deleted."""
    with history.editing(tr("accept suggestions")):
        reject(history, chosen)
        return boxes.add(history, chosen[0].photo, [replace(b, confidence=None) for b in chosen])


def edit_and_accept(
    history: History, chosen: Sequence[Box], change: Callable[[History, list[int]], object]
) -> list[int]:
    """Make a change to boxes and suggestions alike, which accepts the latter. Gives their ids."""
    suggested = [box for box in chosen if box.suggested]
    with history.editing(tr("accept a suggestion with a change") if suggested else ""):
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
