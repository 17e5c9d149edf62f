"""Runs a new model file on the project's photos, for what its card is to say of them."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from workbench.agronomy.class_groups import Tallies
from workbench.agronomy.record import Record, record_of
from workbench.agronomy.severity import is_outlined, severity_of_outlines
from workbench.domain.classes import ClassKind
from workbench.domain.i18n import tr
from workbench.domain.parallel import prefetch
from workbench.domain.photo import Photo
from workbench.domain.progress import Progress
from workbench.imaging.decode import UnreadablePhoto
from workbench.imaging.letterbox import load
from workbench.inference.card import ModelCard
from workbench.inference.familiarity import Familiarity, learn_familiarity
from workbench.inference.model_file import Examination, ModelFile
from workbench.inference.screening import Snapshot, top_score, unfamiliarity
from workbench.project.train.scoring import Evaluation

_FAMILIAR_PHOTOS, _RECORD_PHOTOS = 128, 400
"""The most that are used."""
_NEARLY_ALL = 0.95


def rehearse(
    file: Path,
    card: ModelCard,
    *,
    learned: Sequence[Photo],
    tested: Evaluation,
    positions: Sequence[int],
    progress: Progress,
) -> ModelCard:
    """The card with its `familiar` and its `record`.

    `learned` are the training and validation photos. `positions` says where the card's classes are
    among those of `tested`.
    """
    model = ModelFile(file, one_core_per_photo=True)
    model.card = card
    model.card = replace(card, familiar=_familiarity(model, learned, progress))
    return replace(model.card, record=_record(model, tested, positions, progress))


def _familiarity(
    model: ModelFile, photos: Sequence[Photo], progress: Progress
) -> Familiarity | None:
    chosen, text = sample(photos, _FAMILIAR_PHOTOS), tr("Noting what your photos look like")
    rows = [
        (seen.embedding, top_score(model.card, seen), snapshot.softness)
        for _, seen, snapshot in _examined(model, chosen, lambda share: progress(share, text))
        if seen.embedding is not None
    ]
    if not rows:
        return None
    # To a model of diseases alone, a sound photo is rightly empty.
    card = model.card
    kinds = {role.kind for role in card.survey_roles}
    may_be_empty = kinds & {ClassKind.LESION, ClassKind.DISEASED} and not card.groups.needs_organ
    boxed = sum(len(photo.boxes) > 0 for photo in photos) / len(photos)
    columns = (np.array(each, float) for each in zip(*rows, strict=True))
    return learn_familiarity(*columns, always_boxed=not may_be_empty and boxed >= _NEARLY_ALL)


def _record(
    model: ModelFile, tested: Evaluation, positions: Sequence[int], progress: Progress
) -> Record | None:
    """Of the photos that a survey would count."""
    card, text = model.card, tr("Measuring the model's errors")
    groups, chosen = card.groups, sample(tested.photos, _RECORD_PHOTOS)
    own = [positions.index(n) if n in positions else -1 for n in range(len(tested.classes))]
    rows: list[tuple[Tallies, Tallies, Tallies, bool]] = []
    for photo, seen, snapshot in _examined(model, chosen, lambda share: progress(share, text)):
        found, true = groups.tally(seen.boxes, seen.severity), photo.boxes.objects.renumbered(own)
        if unfamiliarity(card, seen, found, snapshot):
            continue
        boxed = outlined = groups.tally_answer(true, seen.severity, photo.width)
        if has_outlines := bool(card.segmented) and is_outlined(true, card.severity_roles):
            severity = severity_of_outlines(true, card.severity_roles, photo.width, photo.height)
            outlined = groups.tally(true, severity)
        rows.append((found, boxed, outlined, has_outlines))
    if tested.split is None or not rows:
        return None
    by_model, by_boxes, by_outlines, flags = map(np.array, zip(*rows, strict=True))
    return record_of(
        groups,
        tested.split,
        found=by_model,
        boxed=by_boxes,
        outlined=by_outlines,
        has_outlines=flags,
    )


def _examined(
    model: ModelFile, photos: Sequence[Photo], on_share: Callable[[float], None]
) -> Iterator[tuple[Photo, Examination, Snapshot]]:
    """A photo whose file is lost is skipped."""

    def examine(photo: Photo) -> tuple[Photo, Examination, Snapshot] | None:
        try:
            loaded = load(photo.path, model.card.size, photo.name)
        except UnreadablePhoto:
            return None
        return photo, model.examine(loaded), Snapshot(loaded.pixels)

    for done, result in enumerate(prefetch(examine, photos)):
        on_share(done / len(photos))
        if result:
            yield result


def sample(photos: Sequence[Photo], most: int) -> list[Photo]:
    """In their order, by which AP ranks detections of equal confidence."""
    chosen = random.Random(0).sample(range(len(photos)), min(len(photos), most))
    return [photos[n] for n in sorted(chosen)]
