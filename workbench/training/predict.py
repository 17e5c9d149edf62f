"""Runs a network on photos exactly as a model file is run, but in batches."""

from collections.abc import Generator, Sequence
from contextlib import closing
from itertools import groupby, islice
from threading import Event

import numpy as np
import torch
from numpy.typing import NDArray

from workbench.dataset.photo_cache import PhotoCache
from workbench.domain.boxes import Boxes
from workbench.domain.errors import Cancelled
from workbench.domain.parallel import ahead
from workbench.domain.photo import Photo
from workbench.domain.recipe import Recipe
from workbench.evaluation.score import MIN_CONFIDENCE
from workbench.imaging.decode import Pixels, fitted
from workbench.imaging.letterbox import STRIDE, letterbox
from workbench.inference.nms import suppress
from workbench.jobs.events import Detected, Emit, Progressed, Started
from workbench.jobs.job import PredictJob
from workbench.nn.network import Network, count_parameters
from workbench.training.hardware import Hardware, choose_hardware
from workbench.training.weights import load_network


def predict(job: PredictJob, emit: Emit, stop: Event) -> None:
    hardware = choose_hardware()
    network = hardware.place(load_network(job.module, job.recipe, len(job.classes), job.weights))
    emit(Started(hardware.name, "fp32", count_parameters(network)))
    uncached = PhotoCache(job.recipe.size, limit=0)
    with closing(detections(network, hardware, job.recipe, job.photos, uncached)) as found:
        for done, (photo, boxes) in enumerate(found, 1):
            emit(Detected(photo.id, boxes.rows().tolist()))
            emit(Progressed(done / len(job.photos), f"Photo {done} of {len(job.photos)}"))
            if stop.is_set():
                raise Cancelled


def detections(
    network: Network[object],
    hardware: Hardware,
    recipe: Recipe,
    photos: Sequence[Photo],
    cache: PhotoCache,
) -> Generator[tuple[Photo, Boxes], None, None]:
    """Each photo with its detections in its own pixels. Photos of one shape come together."""
    with closing(ahead(lambda photo: (photo, cache.get(photo)), _by_shape(photos, recipe))) as read:
        inputs = ((photo, shrunk, letterbox(shrunk.pixels)) for photo, shrunk in read)
        # Padding a photo to another's shape would change its detections.
        for _, alike in groupby(inputs, key=lambda one: one[2].shape):
            while batch := list(islice(alike, recipe.batch)):
                outputs = raw_outputs(network, hardware, np.stack([one[2] for one in batch]))
                for (photo, shrunk, _), boxes, scores in zip(batch, *outputs, strict=True):
                    found = suppress(boxes, scores, confidence=MIN_CONFIDENCE, iou=recipe.nms_iou)
                    yield photo, shrunk.to_photo(found)


def raw_outputs(
    network: Network[object], hardware: Hardware, pixels: Pixels
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Every cell's box and scores for a batch of letterboxed pictures, in full precision."""
    with torch.inference_mode():
        boxes, scores = network.decode(network(hardware.images(pixels)))
    return boxes.cpu().numpy(), scores.cpu().numpy()


def _by_shape(photos: Sequence[Photo], recipe: Recipe) -> list[Photo]:
    def strides(photo: Photo) -> list[int]:
        return [-(-side // STRIDE) for side in fitted((photo.width, photo.height), recipe.size)]

    return sorted(photos, key=strides)
