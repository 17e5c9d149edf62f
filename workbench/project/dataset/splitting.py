"""Assigns each done photo to a split, which it keeps unless the user splits again."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from sqlalchemy import ColumnElement, Connection, Row, false, func, select

from workbench.dataset.holdout import Blocks
from workbench.dataset.split import DEFAULT_SHARES, MIN_PHOTOS, Pool, Shares
from workbench.dataset.stretches import split_related
from workbench.domain import codec
from workbench.domain.i18n import tr
from workbench.domain.photo import Split, Status
from workbench.domain.progress import Progress, no_progress
from workbench.project.dataset import relations
from workbench.project.labels import classes
from workbench.project.store.folder import Project, setting
from workbench.project.store.undo import Edit, Editor, History, among
from workbench_db.tables import boxes, photos, settings

DONE = (photos.c.status == Status.DONE) & ~photos.c.removed
_MAX_PHOTOS_TO_WAIT = 30
"""With fewer done photos, the test split may wait for a block that is not labelled yet."""

Unit = Literal["block", "day"]
Rows = Sequence[Row[Any]]


@dataclass(frozen=True)
class Scheme:
    shares: Shares = DEFAULT_SHARES
    seed: int = 0
    hold_out: tuple[str, str] | None = None
    """`site`, `block` or `day`, and the one whose photos are the whole test split."""
    by_lot: bool = False
    """A random split: the user wants no whole blocks or days held out."""
    whole: Unit | None = None
    """What the test split is made of, where the first split found enough of them."""
    whole_val: bool = False
    """The validation split is made of those too."""

    @property
    def held(self) -> ColumnElement[bool]:
        if self.hold_out is None:
            return false()
        kind, value = self.hold_out
        return (func.date(photos.c.taken_at) if kind == "day" else photos.c[kind]) == value

    @property
    def whole_splits(self) -> tuple[Split, ...]:
        if self.whole is None:
            return ()
        return (Split.TEST, Split.VAL) if self.whole_val else (Split.TEST,)


def scheme(db: Connection) -> Scheme:
    return codec.from_plain(setting(db, "split", {}), Scheme)


def held_out(db: Connection) -> dict[Split, list[str]]:
    """For each split that is made of whole blocks or days, those with done photos on it."""
    wanted = scheme(db)
    if wanted.whole is None:
        return {}
    rows = db.execute(select(*photos.c["block", "taken_at", "split"]).where(DONE)).all()
    splits = defaultdict(set)
    for row, name in zip(rows, _unit_names(rows, wanted.whole), strict=True):
        splits[name].add(row.split)
    return {
        split: sorted(name for name, own in splits.items() if name and own == {split})
        for split in wanted.whole_splits
    }


def in_held_out_places(db: Connection) -> set[int]:
    """The photos, done or not, of the sites, blocks and days that are kept out of training."""
    wanted = scheme(db)
    ids = set(db.scalars(select(photos.c.id).where(wanted.held)))
    if wanted.whole is not None:
        places = {name for names in held_out(db).values() for name in names}
        rows = db.execute(select(*photos.c["id", "block", "taken_at"])).all()
        named = zip(rows, _unit_names(rows, wanted.whole), strict=True)
        ids |= {row.id for row, name in named if name in places}
    return ids


def assign_splits(project: Project, progress: Progress = no_progress) -> bool:
    """Whether any photo got a split."""
    relations.update_groups(project, progress)
    with project.reading() as db:
        if not _needs_assigning(
            db
        ):  # The usual case needs no lock, and so works on a read-only disk.
            return False
    with project.writing() as db:
        _assign_waiting(Editor(db, Edit(tr("split"))))
    return True


def split_again(history: History, wanted: Scheme) -> None:
    relations.update_groups(history.project, no_progress)
    with history.editing(tr("split again")) as editor:
        _store_scheme(editor, replace(wanted, whole=None, whole_val=False))
        editor.update(photos, photos.c.split.is_not(None), split=None, split_imported=False)
        if _needs_assigning(editor.db):
            _assign_waiting(editor)


def add_split(history: History, split: Split) -> None:
    """Move some training photos to a split that has none."""
    relations.update_groups(history.project, no_progress)
    title = tr("add a validation part") if split == Split.VAL else tr("add a test part")
    with history.editing(title) as editor:
        wanted = scheme(editor.db)
        if split == Split.TEST and wanted.whole:  # The user will not wait for another block.
            _store_scheme(editor, replace(wanted, whole=None, whole_val=False))
        rows, pool = _pool(editor.db)
        training = pool.done & pool.in_split(Split.TRAIN)
        splits = [None if free else own for free, own in zip(training, pool.splits, strict=True)]
        shares = (0.85, 0.15, 0.0) if split == Split.VAL else (0.85, 0.0, 0.15)
        _store_splits(
            editor, rows, split_related(replace(pool, splits=splits), training, shares, wanted.seed)
        )


def _store_scheme(editor: Editor, wanted: Scheme) -> None:
    editor.delete(settings, settings.c.key == "split")
    editor.insert(settings, [{"key": "split", "value": codec.to_plain(wanted)}])


def _needs_assigning(db: Connection) -> bool:
    done, waiting, misplaced = db.execute(
        select(
            func.count(),
            func.count().filter(photos.c.split.is_(None)),
            func.count().filter(scheme(db).held, photos.c.split != Split.TEST),
        ).where(DONE, photos.c.group_id.is_not(None))
    ).one()
    return bool(misplaced or (waiting and done >= MIN_PHOTOS))


def _assign_waiting(editor: Editor) -> None:
    before = wanted = scheme(editor.db)
    editor.update(photos, wanted.held, split=Split.TEST)
    rows, pool = _pool(editor.db)
    imported = np.array([row.split_imported for row in rows], bool)
    if wanted.whole:
        wanted, pool = _place_new_blocks(wanted, wanted.whole, rows, pool)
    elif not (wanted.hold_out or wanted.by_lot or imported.any()) and _is_new(pool):
        wanted, pool = _choose_blocks(editor.db, wanted, rows, pool)
    if wanted != before:
        _store_scheme(editor, wanted)

    _, val, _ = shares = wanted.shares
    if wanted.hold_out:
        shares = (1 - val, val, 0.0)
    elif wanted.whole:
        shares = (1.0, 0.0, 0.0) if wanted.whole_val else (1 - val, val, 0.0)
    counted = pool.done & ~imported
    if wanted.whole:
        counted &= ~pool.in_split(Split.TEST)
    _store_splits(editor, rows, split_related(pool, counted, shares, wanted.seed))


def _is_new(pool: Pool) -> bool:
    """No photo has a split, but for those that trained while there were too few to split."""
    scored = pool.in_split(Split.VAL) | pool.in_split(Split.TEST)
    return not scored.any() and bool(pool.in_split(Split.TRAIN).sum() < MIN_PHOTOS)


def _choose_blocks(db: Connection, wanted: Scheme, rows: Rows, pool: Pool) -> tuple[Scheme, Pool]:
    """Blocks before days, and what can be held out now before what must be waited for."""
    class_names = {"healthy", *(_letters(each.name) for each in classes.read(db))}
    options: dict[Unit, Blocks] = {}
    # Folders that are named after classes sort the photos by what they show, not by where.
    if not any(_letters(Path(block).name) in class_names for block in {row.block for row in rows}):
        options["block"] = Blocks(pool, _unit_names(rows, "block"), wanted.shares)
    options["day"] = Blocks(pool, _unit_names(rows, "day"), wanted.shares)
    for unit, blocks in options.items():
        if held := blocks.first_choice(wanted.seed):
            chosen = replace(wanted, whole=unit, whole_val=Split.VAL in held)
            return chosen, _with_block_splits(pool, blocks, blocks.splits(held))
    for unit, blocks in options.items():
        if pool.done.sum() < _MAX_PHOTOS_TO_WAIT and blocks.can_wait():
            return replace(wanted, whole=unit), _with_block_splits(pool, blocks, pool.splits)
    return wanted, pool


def _place_new_blocks(wanted: Scheme, unit: Unit, rows: Rows, pool: Pool) -> tuple[Scheme, Pool]:
    blocks = Blocks(pool, _unit_names(rows, unit), wanted.shares)
    held = blocks.with_new_blocks(wanted.whole_splits)
    if not held[Split.TEST].any() and not blocks.can_wait():
        return replace(wanted, whole=None, whole_val=False), pool
    return wanted, _with_block_splits(pool, blocks, blocks.splits(held))


def _with_block_splits(pool: Pool, blocks: Blocks, splits: Sequence[Split | None]) -> Pool:
    """Blocks that nobody has begun stay unassigned, so that they can be placed whole."""
    return replace(pool, splits=splits, present=pool.present & blocks.begun())


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold())) or name


def _unit_names(rows: Rows, unit: Unit) -> list[str]:
    if unit == "block":
        return [row.block for row in rows]
    return [row.taken_at.date().isoformat() if row.taken_at else "" for row in rows]


def _pool(db: Connection) -> tuple[Rows, Pool]:
    rows, neighbours = relations.read(db)
    place = {row.id: position for position, row in enumerate(rows)}
    pairs = db.execute(
        select(boxes.c.photo_id, boxes.c.class_id).where(~boxes.c.ignore).distinct()
    ).all()
    shown = np.zeros((len(rows), max((class_id for _, class_id in pairs), default=0) + 1), bool)
    for photo, class_id in pairs:
        if photo in place:
            shown[place[photo], class_id] = True
    present = np.array([not row.removed for row in rows], bool)
    done = present & np.array([row.status == Status.DONE for row in rows], bool)
    splits = [row.split and Split(row.split) for row in rows]
    return rows, Pool(shown, present, done, splits, neighbours)


def _store_splits(editor: Editor, rows: Rows, splits: Sequence[Split | None]) -> None:
    for split in Split:
        ids = [
            row.id
            for row, new in zip(rows, splits, strict=True)
            if new == split and row.split != split
        ]
        editor.update(photos, among(photos.c.id, ids), split=split)
