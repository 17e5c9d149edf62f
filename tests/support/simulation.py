"""Test sets and models that are made of random numbers, whose true quality is known."""

from pathlib import Path

import numpy as np

from workbench.domain.boxes import Boxes
from workbench.domain.photo import Photo
from workbench.evaluation.comparison import ComparedRun, Comparison
from workbench.evaluation.score import score


def scenes(rng, count, classes=2, burst=1):
    """Each scene is photographed `burst` times."""
    photos = []
    for scene in range(count):
        boxes = rng.integers(0, 7)
        low = np.column_stack([100.0 * np.arange(boxes), rng.uniform(0, 300, boxes)])
        target = Boxes.of(np.hstack([low, low + 80]), rng.integers(classes, size=boxes))
        photos += [
            Photo(len(photos) + n, Path(), 700, 400, target, group=scene) for n in range(burst)
        ]
    return photos


def simulate_detections(rng, photos, skill, classes=2, strays=3):
    """Some scenes are harder for it than others, and it errs alike on all photos of one."""
    seen = {}
    for photo in {photo.group: photo for photo in photos}.values():
        target, low = photo.boxes, rng.uniform(0, 400, (strays, 2))
        logits = np.append(
            rng.normal(skill + rng.normal(0, 0.7), 1, len(target)), rng.normal(0, 1, strays)
        )
        seen[photo.group] = Boxes.of(
            np.vstack(
                [target.xyxy + rng.normal(0, 6, target.xyxy.shape), np.hstack([low, low + 50])]
            ),
            np.append(target.classes, rng.integers(classes, size=strays)),
            scores=1 / (1 + np.exp(-logits)),
        )
    return [seen[photo.group] for photo in photos]


def compared(photos, *models, classes=("rot", "mildew"), places=None, name="Run {}"):
    targets = [photo.boxes for photo in photos]
    runs = tuple(
        ComparedRun(
            n, name.format(n), "#0072b2", detected, score(targets, detected, len(classes)), 0.5
        )
        for n, detected in enumerate(models, 1)
    )
    return Comparison(classes, (False,) * len(classes), tuple(photos), places or {}, runs)


def share_called_different(trials, skills, count, burst=1):
    """The share of trials in which the verdict names a better run."""
    hits = 0
    for trial in range(trials):
        rng = np.random.default_rng(trial)
        photos = scenes(rng, count, burst=burst)
        hits += (
            "too small"
            not in compared(photos, *(simulate_detections(rng, photos, s) for s in skills)).verdict
        )
    return hits / trials
