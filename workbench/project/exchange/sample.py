"""A small project of drawn vine leaves, to try things on."""

import io
from pathlib import Path

import numpy as np
from PIL import Image

from workbench.dataset.sample import CLASSES, draw_leaf
from workbench.domain.classes import ClassKind, ClassRole
from workbench.domain.i18n import tr
from workbench.domain.progress import Progress, no_progress
from workbench.project.exchange.importing import plan, store
from workbench.project.exchange.importing.sources import ImportSource
from workbench.project.labels import classes
from workbench.project.store.folder import Project

LABELLED = 72
UNLABELLED = 8
_SIZE = (640, 480)


def create_project(folder: Path, progress: Progress = no_progress) -> store.Report:
    """The first photos come without labels, so that there is something to draw on."""
    source = ImportSource()

    def add(name: str, content: bytes) -> None:
        source.add(name, lambda: content)

    add("classes.txt", "\n".join(CLASSES).encode())
    rng = np.random.default_rng(0)
    for number in range(1, UNLABELLED + LABELLED + 1):
        progress(number / (UNLABELLED + LABELLED), tr("Drawing vine leaves"))
        pixels, boxes = draw_leaf(rng, _SIZE)
        encoded = io.BytesIO()
        Image.fromarray(pixels).save(encoded, "JPEG", quality=90)
        add(f"drawn-leaf-{number:02}.jpg", encoded.getvalue())
        if number > UNLABELLED:
            shares = boxes.scaled(1 / _SIZE[0], 1 / _SIZE[1])
            rows = np.column_stack(
                [boxes.classes, shares.xyxy[:, :2] + shares.sizes / 2, shares.sizes]
            )
            text = "\n".join(" ".join(f"{value:g}" for value in row) for row in rows)
            add(f"drawn-leaf-{number:02}.txt", text.encode())
    role = ClassRole(ClassKind.LESION, organ=tr("vine leaf"))
    choices = store.Choices(roles={classes.key(name): role for name in CLASSES})
    with Project.create(folder) as project:
        return store.store(project, plan.make(project, source), choices)
