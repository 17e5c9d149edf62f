"""A small project of drawn vine leaves, to try things on."""

import io
import json
from pathlib import Path

import numpy as np
from PIL import Image

from workbench.agronomy.severity import severity_of_outlines
from workbench.dataset.sample import CLASSES, draw_leaf
from workbench.domain.boxes import Boxes
from workbench.domain.classes import ClassKind, ClassRole
from workbench.domain.i18n import tr
from workbench.domain.progress import Progress, no_progress
from workbench.domain.scale import PRESETS
from workbench.project.exchange import visual_scores
from workbench.project.exchange.importing import plan, store
from workbench.project.exchange.importing.sources import ImportSource
from workbench.project.exchange.visual_scores import VisualScore
from workbench.project.labels import classes, photos
from workbench.project.labels.scale import set_scale
from workbench.project.store.folder import Project
from workbench.project.store.undo import History

LABELLED = 72
UNLABELLED = 8
_SCORED = 24
_WIDTH, _HEIGHT = 640, 480
_NAMES = (*CLASSES, "vine leaf")  # not translated


def create_project(folder: Path, progress: Progress = no_progress) -> store.Report:
    """The first photos come without labels, so that there is something to draw on."""
    source, labels = ImportSource(), {}

    def add(name: str, content: bytes) -> None:
        source.add(name, lambda: content)

    rng = np.random.default_rng(0)
    for number in range(1, UNLABELLED + LABELLED + 1):
        progress(number / (UNLABELLED + LABELLED), tr("Drawing vine leaves"))
        pixels, boxes = draw_leaf(rng, (_WIDTH, _HEIGHT))
        name, encoded = f"drawn-leaf-{number:02}.jpg", io.BytesIO()
        Image.fromarray(pixels).save(encoded, "JPEG", quality=90)
        add(name, encoded.getvalue())
        if number > UNLABELLED:
            labels[name] = boxes
    add("labels.json", _as_coco(labels))
    kinds = [ClassKind.LESION] * len(CLASSES) + [ClassKind.ORGAN]
    roles = [ClassRole(kind, organ=tr("vine leaf")) for kind in kinds]
    choices = store.Choices(roles=dict(zip(map(classes.key, _NAMES), roles, strict=True)))
    with Project.create(folder) as project:
        report = store.store(project, plan.make(project, source), choices)
        set_scale(History(project), PRESETS["0-5"])
        scores = []
        for photo in photos.details(project, photos.matching(project)[-_SCORED:]).values():
            true = severity_of_outlines(labels[photo.name], roles, _WIDTH, _HEIGHT).percent or 0
            estimate = round(true * rng.lognormal(0.25, 0.25))  # The eye sees too much.
            scores.append(VisualScore(photo.id, None, tr("simulated"), estimate, midpoint=False))
        visual_scores.store(History(project), scores)
    return report


def _as_coco(labels: dict[str, Boxes]) -> bytes:
    images, annotations = [], []
    for number, (name, boxes) in enumerate(labels.items()):
        images.append({"id": number, "file_name": name, "width": _WIDTH, "height": _HEIGHT})
        for index, outline in enumerate(boxes.each_outline):
            polygons = outline.polygons if outline else ()
            annotations.append(
                {
                    "image_id": number,
                    "category_id": int(boxes.classes[index]),
                    "bbox": [*boxes.xyxy[index, :2].tolist(), *boxes.sizes[index].tolist()],
                    "segmentation": [points.ravel().tolist() for points in polygons],
                }
            )
    categories = [{"id": index, "name": name} for index, name in enumerate(_NAMES)]
    coco = {"images": images, "annotations": annotations, "categories": categories}
    return json.dumps(coco).encode()
