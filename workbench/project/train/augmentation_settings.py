"""The user's choice of balancing and augmentation, and the augmented set written as files."""

import tempfile
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from PIL import Image

from workbench.api import discovery
from workbench.api.format import Outgoing
from workbench.dataset import balance
from workbench.dataset.loader import load_batches, steps_per_epoch
from workbench.dataset.photo_cache import PhotoCache
from workbench.domain import codec
from workbench.domain.errors import UserError
from workbench.domain.i18n import tr, tr_as
from workbench.domain.photo import Split, Status
from workbench.domain.progress import Progress, no_progress
from workbench.domain.recipe import Augmentation, Recipe
from workbench.domain.snapshot import Snapshot
from workbench.imaging.portable import portable_bytes
from workbench.project.dataset import snapshots
from workbench.project.exchange import label_export
from workbench.project.store.folder import Project
from workbench.project.train import planning

WRITTEN_SIZE = 640


@dataclass(frozen=True)
class Preset:
    id: str
    title: str
    augmentation: Augmentation


def presets(default: Augmentation) -> list[Preset]:
    papers = [
        Preset(
            name,
            tr("As in {detector}'s paper", detector=detector.title),
            detector.published.augmentation,
        )
        for name, detector in discovery.detectors().loaded.items()
        if detector.published
    ]
    none = Preset("none", tr_as("augmentation", "None"), Augmentation())
    return [Preset("default", tr_as("augmentation", "Default"), default), *papers, none]


def should_balance(project: Project, snapshot: Snapshot) -> bool:
    return bool(
        project.setting(
            "balance", balance.is_imbalanced(balance.box_counts(snapshot.split(Split.TRAIN)))
        )
    )


def apply_to_recipe(project: Project, snapshot: Snapshot, recipe: Recipe) -> Recipe:
    chosen = project.setting("augmentation")
    return replace(
        recipe,
        augmentation=codec.from_plain(chosen, Augmentation) if chosen else recipe.augmentation,
        balance=should_balance(project, snapshot),
    )


def write_out(
    project: Project, out: Path, format: str, rounds: int, progress: Progress = no_progress
) -> label_export.Report:
    """`rounds` epochs of training images. Validation and test photos are written as they are."""
    snapshot = snapshots.split_and_read(project, progress).snapshot
    training = snapshot.split(Split.TRAIN)
    if not training:
        raise UserError(tr("There are no training photos; mark some photos done first."))
    unique = label_export.unique_names([PurePosixPath(photo.name) for photo in snapshot.photos])
    names = {photo.id: name for photo, (name, _) in zip(snapshot.photos, unique, strict=True)}
    outgoing, files = [], {}
    for photo in (*snapshot.split(Split.VAL), *snapshot.split(Split.TEST)):
        name = names[photo.id]
        files[name] = photo.path
        outgoing.append(
            Outgoing(name, name, photo.width, photo.height, photo.boxes, Status.DONE, photo.split)
        )

    recipe = apply_to_recipe(
        project,
        snapshot,
        replace(planning.default_recipe(snapshot), size=WRITTEN_SIZE, window=None, batch=1),
    )
    steps = rounds * steps_per_epoch(len(training), recipe)
    with (
        tempfile.TemporaryDirectory() as scratch,
        closing(load_batches(training, recipe, PhotoCache(recipe.size), steps=steps)) as stream,
    ):
        for step, (sample,) in enumerate(stream, 1):
            progress(step / steps, tr("Augmenting"))
            name = PurePosixPath(f"{names[sample.photo].stem}_aug{step}.jpg")
            files[name] = Path(scratch, f"{step}.jpg")
            image = Image.fromarray(sample.pixels)
            image.save(files[name], quality=92)
            outgoing.append(
                Outgoing(name, name, *image.size, sample.boxes, Status.DONE, Split.TRAIN)
            )

        def content(photo: Outgoing) -> bytes:
            return portable_bytes(files[photo.name], photo.name)

        return label_export.write(out, format, outgoing, snapshot.classes, content, progress)
