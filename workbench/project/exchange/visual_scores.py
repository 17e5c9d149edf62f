"""Severities that people have estimated by eye: importing them, and reading them back."""

import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path, PurePosixPath

from sqlalchemy import select, true

from workbench.api.label_files import BadLabels, Fault, fault_message
from workbench.api.layout import parts_of
from workbench.api.shapes import number
from workbench.domain.classes import ClassKind
from workbench.domain.errors import UserError
from workbench.domain.i18n import tr, tr_n
from workbench.domain.scale import Scale
from workbench.imaging.files import is_photo
from workbench.project.exchange.score_table import ScoreCell, read_cells
from workbench.project.labels import classes
from workbench.project.labels.scale import read_scale
from workbench.project.store.folder import Project
from workbench.project.store.merges import successors
from workbench.project.store.undo import History, among
from workbench_db.tables import photos, visual_scores

_USUAL_CLASSES = 12
"""Whole numbers up to this may be classes, also in a project that has no scale yet."""


class Unit(StrEnum):
    PERCENT = "percent"
    CLASSES = "classes"


class UnclearUnit(UserError):
    """The scores may be percentages, or classes of a scale."""


@dataclass(frozen=True)
class VisualScore:
    photo_id: int
    class_id: int | None
    """None for all lesions together."""
    rater: str
    percent: float
    midpoint: bool
    """It was given as a class of the scale, and `percent` is that class's midpoint."""

    @property
    def subject(self) -> tuple[int, int | None, str]:
        """There is one score for each."""
        return self.photo_id, self.class_id, self.rater.casefold()


@dataclass(frozen=True)
class ImportReport:
    scores: int
    photos: int
    replaced: int
    """Earlier scores that were different."""
    unit: Unit
    problems: tuple[str, ...]

    @property
    def summary(self) -> str:
        if self.unit == Unit.PERCENT:
            text = tr_n(
                "Imported {count} score, as a percentage.",
                "Imported {count} scores, as percentages.",
                self.scores,
            )
        else:
            text = tr_n(
                "Imported {count} score, as a class of your scale.",
                "Imported {count} scores, as classes of your scale.",
                self.scores,
            )
        replaced = tr_n(
            "{count} earlier score was replaced.",
            "{count} earlier scores were replaced.",
            self.replaced,
        )
        return f"{text} {replaced}" if self.replaced else text


def listed(project: Project) -> list[VisualScore]:
    """Without those of removed photos and deleted classes. Those of merged classes are added up."""
    query = select(visual_scores).join(photos).where(~photos.c.removed)
    with project.reading() as db:
        rows, today = db.execute(query.order_by(photos.c.sort_key)).all(), successors(db)
    scores: dict[object, VisualScore] = {}
    for row in rows:
        class_id = today.get(row.class_id)
        if class_id is not None or row.class_id is None:
            subject = row.photo_id, class_id, row.rater
            percent = row.percent + (scores[subject].percent if subject in scores else 0)
            scores[subject] = VisualScore(*subject, min(percent, 100), row.midpoint)
    return list(scores.values())


def remove_all(history: History) -> None:
    with history.editing(tr("remove visual scores")) as editor:
        editor.delete(visual_scores, true())


def import_table(history: History, path: Path, unit: Unit | None = None) -> ImportReport:
    """A score takes the place of the same rater's earlier one. Raises `UnclearUnit` without a
    `unit`, unless the table shows it."""
    project = history.project
    lesions = {
        classes.key(each.name): each.id
        for each in classes.listed(project)
        if each.kind == ClassKind.LESION
    }
    try:
        cells = read_cells(path, lesions)
    except BadLabels as error:
        raise UserError(fault_message(path.name, error.fault)) from error
    if not cells:
        raise UserError(tr("{file} has no scores below its headings.", file=path.name))
    scale = read_scale(project)
    unit = unit or _unit_of(cells, scale)
    if unit == Unit.CLASSES and scale is None:
        raise UserError(
            tr(
                "The project has no scale yet; define yours with Scale on Compare's Severity "
                "view, or with `orchard scale`, and import again."
            )
        )
    scores, faults = _interpret(
        cells, _PhotoNames(project), lesions, scale if unit == Unit.CLASSES else None
    )
    problems = tuple(dict.fromkeys(fault_message(path.name, fault) for fault in faults))
    if not scores:
        raise UserError(tr("No score was imported. {problem}", problem=problems[0]))
    replaced = store(history, scores)
    photo_count = len({score.photo_id for score in scores})
    return ImportReport(len(scores), photo_count, replaced, unit, problems)


def store(history: History, scores: Sequence[VisualScore]) -> int:
    """Gives how many earlier scores have changed."""
    percents = {score.subject: score.percent for score in scores}
    with history.editing(tr("import visual scores")) as editor:
        today, outdated, changed = successors(editor.db), [], 0
        spellings = {}
        for row in editor.db.execute(select(visual_scores)).all():
            spellings[row.rater.casefold()] = row.rater
            class_id = row.class_id and (today.get(row.class_id) or row.class_id)
            if (subject := (row.photo_id, class_id, row.rater.casefold())) in percents:
                outdated.append(row.id)
                changed += row.percent != percents[subject]
        editor.delete(visual_scores, among(visual_scores.c.id, outdated))
        rows = [
            vars(score) | {"rater": spellings.setdefault(score.rater.casefold(), score.rater)}
            for score in scores
        ]
        editor.insert(visual_scores, rows)
    return changed


def _as_number(text: str) -> float | None:
    with suppress(BadLabels):
        return number(text.removesuffix("%"))
    return None


def _position(text: str, scale: Scale) -> int | None:
    """A spreadsheet may have made “2.0” of the class “2”."""
    position, value = scale.find(text), _as_number(text)
    if position is None and value is not None and "%" not in text:
        return scale.find(f"{value:g}")
    return position


def _unit_of(cells: Sequence[ScoreCell], scale: Scale | None) -> Unit:
    """By most cells, so that one slip of the pen does not change how the rest are read."""
    numbers = [_as_number(cell.text) for cell in cells]
    named = [scale is not None and _position(cell.text, scale) is not None for cell in cells]
    if any(is_class and value is None for is_class, value in zip(named, numbers, strict=True)):
        return Unit.CLASSES
    if scale is None:
        named = [value in range(_USUAL_CLASSES + 1) for value in numbers]
    says_percent = any(cell.says_percent for cell in cells)
    if says_percent or sum(named) < 0.8 * len(cells):
        return Unit.PERCENT
    raise UnclearUnit(
        tr(
            "The scores may be percentages, or classes of a scale; say which with `--as percent` "
            "or `--as classes`."
        )
    )


class _PhotoNames:
    """Finds a photo by its name, with or without its suffix and its folders."""

    def __init__(self, project: Project) -> None:
        self._by_name: dict[str, list[tuple[int, str]]] = defaultdict(list)
        with project.reading() as db:
            for photo, name in db.execute(select(*photos.c["id", "name"]).where(~photos.c.removed)):
                path = PurePosixPath(_folded(name))
                for each in {path.name, path.stem}:
                    self._by_name[each].append((photo, name))

    def find(self, written: str) -> int:
        """Folders that are written must agree with the photo's, as far as both go."""
        *folders, name = parts_of(_folded(written)) or [""]
        path = PurePosixPath(name)
        candidates = self._by_name.get(name) or (
            self._by_name.get(path.stem, []) if is_photo(path) else []
        )
        fitting, exact = [], []
        for photo, full_name in candidates:
            own = _folded(full_name).split("/")[:-1]
            if all(map(str.__eq__, reversed(own), reversed(folders))):
                fitting.append((photo, full_name))
                exact += [photo] if folders and own == folders else []
        if len(exact) == 1:
            return exact[0]
        if not fitting:
            raise BadLabels(tr("The project has no photo “{name}”.", name=written))
        if len(fitting) > 1:
            raise BadLabels(
                tr(
                    "“{name}” could mean {first} or {second}; write the name in full.",
                    name=written,
                    first=fitting[0][1],
                    second=fitting[1][1],
                )
            )
        return fitting[0][0]


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def _interpret(
    cells: Sequence[ScoreCell], names: _PhotoNames, lesions: Mapping[str, int], scale: Scale | None
) -> tuple[list[VisualScore], list[Fault]]:
    """With a `scale`, the cells are its classes."""
    by_subject: dict[object, list[tuple[ScoreCell, VisualScore]]] = defaultdict(list)
    faults = []
    for cell in cells:
        try:
            class_id = lesions.get(classes.key(cell.lesion))
            if cell.lesion and class_id is None:
                raise BadLabels(tr("The project has no lesion class “{name}”.", name=cell.lesion))
            photo, percent = names.find(cell.photo), _percent(cell.text, scale)
            score = VisualScore(photo, class_id, cell.rater, percent, scale is not None)
            by_subject[score.subject].append((cell, score))
        except BadLabels as error:
            faults.append((cell.line, str(error.fault)))
    scores = []
    for (cell, score), *repeats in by_subject.values():
        if all(other.percent == score.percent for _, other in repeats):
            scores.append(score)
        else:
            problem = tr("“{name}” has several different scores; keep one.", name=cell.photo)
            faults.append((cell.line, problem))
    return scores, [
        Fault(text, part=tr("line {number}", number=line)) for line, text in sorted(faults)
    ]


def _percent(text: str, scale: Scale | None) -> float:
    if scale is not None:
        if (position := _position(text, scale)) is None:
            raise BadLabels(tr("“{score}” is no class of your scale.", score=text))
        return scale.midpoint(position)
    if (value := _as_number(text)) is None or not 0 <= value <= 100:
        raise BadLabels(tr("“{score}” is no percentage from 0 to 100.", score=text))
    return value
