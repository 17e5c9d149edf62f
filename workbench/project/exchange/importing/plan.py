"""Reads the label files and works out what an import would do, without changing the project."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from sqlalchemy import exists, select

from workbench.api import discovery
from workbench.api.format import BACKGROUND, IGNORED, Labels, split_named
from workbench.domain.errors import UserError
from workbench.domain.i18n import tr
from workbench.domain.photo import Split
from workbench.domain.progress import Progress, no_progress
from workbench.imaging.files import is_photo
from workbench.project.exchange.importing import imported_split, problems, skipped_files
from workbench.project.exchange.importing.label_matching import LabelMatch, LabelReader
from workbench.project.exchange.importing.pairing import Index
from workbench.project.exchange.importing.sources import ImportSource
from workbench.project.labels import classes
from workbench.project.labels.photos import sort_key
from workbench.project.store.folder import Project
from workbench_db.tables import boxes, photos

_NO_BOXES = tr("Not one photo has a box, as every label file is empty.")


@dataclass(frozen=True)
class PlannedPhoto:
    name: PurePosixPath
    matches: Sequence[LabelMatch]
    split: Split | None
    unfinished: bool = False
    known_hash: str | None = None
    """Set where only labels arrive, for a photo that the project has."""


@dataclass
class Plan:
    source: ImportSource
    planned_photos: list[PlannedPhoto] = field(default_factory=list)
    formats: Counter[str] = field(default_factory=Counter)
    classes: dict[str, str] = field(default_factory=dict)
    """Each class's name by its key, in the order of the source."""
    mask_classes: dict[str, str] = field(default_factory=dict)
    """Likewise for all masks. Those that may only outline boxes are added if a box needs them."""
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def labels(self) -> Iterator[Labels]:
        return (
            planned_photo.matches[0].labels
            for planned_photo in self.planned_photos
            if planned_photo.matches
        )

    def boxes_by_class(self) -> Counter[str]:
        return Counter(classes.key(s.class_name) for each in self.labels() for s in each.shapes)

    def only_listed(self) -> int:
        """Photos that are either healthy or were never labelled."""
        return sum(each.only_listed and _is_empty(each) for each in self.labels())


def make(project: Project, source: ImportSource, progress: Progress = no_progress) -> Plan:
    formats = discovery.formats()
    with project.reading() as db:
        known = db.execute(select(photos.c.name, photos.c.hash).where(~photos.c.removed)).all()
        project_classes = [each.name for each in classes.read(db)]
        has_boxes = exists().where(boxes.c.photo_id == photos.c.id)
        boxed = db.scalars(select(photos.c.name).where(has_boxes, ~photos.c.removed)).all()
    folder, known_names = source.folder, [PurePosixPath(name) for name, _ in known]
    masks = {
        name: (format, reading)
        for format in formats.loaded.values()
        if format.read_masks
        for name, reading in format.read_masks(folder, known_names, progress).items()
    }
    not_photos = {name for format in formats.loaded.values() for name in format.not_photos}
    names = [
        name
        for name in source.contents
        if is_photo(name) and not_photos.isdisjoint(name.parts)
        if name not in masks and name not in source.nearby
    ]
    reader = LabelReader(source, names, known_names)
    suffixes = {suffix for format in formats.loaded.values() for suffix in format.suffixes}
    for done, file in enumerate(folder.files(*suffixes)):
        progress(done / (len(source.contents) - len(names)), tr("Reading labels"))
        if file.name not in masks:
            reader.read(file, list(formats.loaded.values()))
    for name, (format, reading) in masks.items():
        reader.add_reading(name, format, reading)
    reader.keep_closest_matches()
    source.contents.update(reader.embedded)
    names = sorted({*names, *reader.embedded}, key=lambda name: (sort_key(str(name)), name))

    plan = Plan(source, formats=Counter({each.title: n for each, n in reader.formats.items()}))
    index, file_problems = Index(names), list(reader.problems)
    splits = imported_split.of_photos(
        folder, names, index, declared=reader.declared, problems=file_problems
    )
    unfinished = imported_split.unfinished(folder, index, file_problems)
    for position, name in enumerate(names):
        matches = reader.new.get(name, [])
        split = _split(matches, splits[position])
        plan.planned_photos.append(
            PlannedPhoto(name, matches, split, unfinished=position in unfinished)
        )
    for position, matches in sorted(reader.known.items()):
        path, digest = known[position]
        split = _split(matches, None)
        plan.planned_photos.append(
            PlannedPhoto(PurePosixPath(path), matches, split, known_hash=digest)
        )
    labelled = bool(reader.new or reader.known)
    plan.problems += [*formats.broken, *source.problems, *problems.messages(file_problems)]
    plan.problems += skipped_files.messages(
        source, [*names, *masks], formats.loaded.values(), labelled=labelled
    )
    if not plan.planned_photos and not plan.problems:
        raise UserError(
            tr("There are no photos or labels there; choose JPEG, PNG, HEIC, WebP or TIFF files.")
        )
    if labelled:
        _name_classes(plan, list(reader.listed), project_classes, set(map(PurePosixPath, boxed)))
        if all(_is_empty(each) and not each.only_listed for each in plan.labels()):
            advice = dict.fromkeys(each.advice_if_empty for each in reader.formats)
            plan.notes.append(" ".join([_NO_BOXES, *filter(None, advice)]))
    return plan


def _is_empty(labels: Labels) -> bool:
    return not (labels.shapes or labels.faults or labels.unfinished)


def _split(matches: Sequence[LabelMatch], of_photo: Split | None) -> Split | None:
    if not matches or matches[0].labels.adds:
        return of_photo
    file, labels = matches[0].file, matches[0].labels
    by_file = None if labels.beside else split_named(file.stem)
    return labels.split or of_photo or by_file or imported_split.of_path(file)


def _name_classes(
    plan: Plan,
    listed: Sequence[str],
    project_classes: Sequence[str],
    boxed: Container[PurePosixPath],
) -> None:
    """Neither the reserved names nor those of mere points become classes.

    `boxed` are the names of the project's photos that have boxes.
    """
    matches = [
        label_match
        for planned_photo in plan.planned_photos
        for label_match in planned_photo.matches
    ]
    used = {
        shape.class_name
        for planned_photo in plan.planned_photos
        for label_match in planned_photo.matches
        if label_match is planned_photo.matches[0] or label_match.labels.adds
        if not (label_match.labels.is_mask and planned_photo.name in boxed)
        for shape in label_match.labels.shapes
        if shape.has_area
    }
    plan.mask_classes = {
        classes.key(shape.class_name): classes.tidy(shape.class_name)
        for label_match in matches
        if label_match.labels.is_mask
        for shape in label_match.labels.shapes
    }
    for named in (*listed, *sorted(used, key=sort_key)):
        if classes.key(named) not in ("", IGNORED, *BACKGROUND):
            plan.classes.setdefault(classes.key(named), classes.tidy(named))
    if IGNORED in used and not plan.classes and project_classes:
        plan.classes[classes.key(project_classes[0])] = project_classes[0]
    for label_match in matches:
        _resolve_reserved(label_match.labels, next(iter(plan.classes.values()), ""))


def _resolve_reserved(labels: Labels, any_class: str) -> None:
    """An ignore region holds for every class, so it does not matter which one it is given."""
    if any(shape.class_name in BACKGROUND for shape in labels.shapes):
        labels.notes.append(tr("Shapes that mark background were left out."))
    labels.shapes = [
        replace(shape, class_name=any_class, ignore=True) if shape.class_name == IGNORED else shape
        for shape in labels.shapes
        if shape.class_name not in BACKGROUND
    ]
