"""Runs a network on photos exactly as a model file is run, but in batches."""

from collections.abc import Callable, Generator, Hashable, Sequence
from contextlib import closing, suppress
from itertools import groupby, islice
from threading import Event

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from workbench.dataset.photo_cache import PhotoCache
from workbench.domain.boxes import Boxes
from workbench.domain.errors import Cancelled, out_of_memory
from workbench.domain.parallel import prefetch
from workbench.domain.photo import Photo
from workbench.domain.recipe import Recipe
from workbench.evaluation.score import MIN_CONFIDENCE
from workbench.imaging.decode import Pixels, fitted
from workbench.imaging.letterbox import STRIDE, letterbox
from workbench.inference import tiling
from workbench.jobs.events import Detected, Emit, Progressed, Started
from workbench.jobs.job import PredictJob
from workbench.nn.network import Network, count_parameters
from workbench.worker.hardware import Hardware, choose_hardware
from workbench.worker.weights import load_network

_WORTH_RECORDING = 4
_MOST_PIXELS = 1_500_000


def predict(job: PredictJob, emit: Emit, stop: Event) -> None:
    hardware = choose_hardware()
    network = hardware.place(load_network(job.module, job.recipe, len(job.classes), job.weights))
    emit(Started(hardware.name, "fp32", count_parameters(network)))
    uncached = PhotoCache(job.recipe.size, limit=0)
    with closing(
        detections(Predictor(network, hardware), job.recipe, job.photos, uncached)
    ) as found:
        for done, (photo, boxes) in enumerate(found, 1):
            emit(Detected(photo.id, boxes.rows().tolist()))
            emit(Progressed(done / len(job.photos), f"Photo {done} of {len(job.photos)}"))
            if stop.is_set():
                raise Cancelled


Outputs = tuple[NDArray[np.float32], NDArray[np.float32]]
BatchPredictor = Callable[[Pixels, Sequence[Hashable]], Outputs]
"""Runs a network on a batch of pictures, which are also given a name each."""


def detections(
    look: BatchPredictor, recipe: Recipe, photos: Sequence[Photo], cache: PhotoCache
) -> Generator[tuple[Photo, Boxes], None, None]:
    """Each photo with its detections in its own pixels. Photos of one shape come together."""
    with closing(
        prefetch(lambda photo: (photo, cache.get(photo)), _by_shape(photos, recipe))
    ) as read:
        cut = (
            (photo, shrunk, tiling.cut_tiles(shrunk.pixels, recipe.tile)) for photo, shrunk in read
        )
        # Padding a photo to another's shape would change its detections.
        for _, alike in groupby(cut, key=lambda one: letterbox(one[2][0].pixels).shape):
            while batch := list(islice(alike, 1 if recipe.tile else recipe.batch)):
                pictures = np.stack(
                    [letterbox(part.pixels) for *_, parts in batch for part in parts]
                )
                names = [(photo.id, n) for photo, _, parts in batch for n in range(len(parts))]
                outputs = zip(*_in_parts(look, pictures, names), strict=True)
                for photo, shrunk, parts in batch:
                    own = list(islice(outputs, len(parts)))
                    yield (
                        photo,
                        shrunk.to_photo(
                            tiling.merge_tiles(parts, own, MIN_CONFIDENCE, recipe.nms_iou)
                        ),
                    )


def _in_parts(look: BatchPredictor, pictures: Pixels, names: Sequence[Hashable]) -> Outputs:
    """Halves a batch that is large, or for which the memory runs out."""
    if len(pictures) == 1 or pictures[..., 0].size <= _MOST_PIXELS:
        try:
            return look(pictures, names)
        except RuntimeError as error:
            if len(pictures) == 1 or not out_of_memory(error):
                raise
    half = len(pictures) // 2
    first, second = (
        _in_parts(look, pictures[at], names[at]) for at in (slice(half), slice(half, None))
    )
    return np.concatenate([first[0], second[0]]), np.concatenate([first[1], second[1]])


def raw_outputs(
    network: Network[object], hardware: Hardware, pixels: Pixels, *_: object
) -> Outputs:
    """Every cell's box and scores for a batch of letterboxed pictures, in full precision."""
    with torch.inference_mode():
        boxes, scores = network.decode(network(hardware.images(hardware.tensor(pixels))))
    return boxes.cpu().numpy(), scores.cpu().numpy()


class Predictor:
    """`raw_outputs`, but a card replays a batch shape that keeps coming as one recorded graph.

    At small batches a card would otherwise spend most of its time waiting for Python.
    """

    def __init__(self, network: Network[object], hardware: Hardware) -> None:
        self._network, self._hardware = network, hardware
        self._shape: tuple[int, ...] = ()
        self._repeats = 0
        self._recorded: tuple[torch.cuda.CUDAGraph, Tensor, tuple[Tensor, Tensor]] | None = None

    def __call__(self, pixels: Pixels, *_: object) -> Outputs:
        if pixels.shape != self._shape:
            self._shape, self._repeats, self._recorded = pixels.shape, 0, None
        self._repeats += 1
        if self._repeats == _WORTH_RECORDING and self._hardware.device.type == "cuda":
            with suppress(RuntimeError):  # A plugin's network may do what cannot be recorded.
                self._record(pixels)
        if self._recorded is None:
            return raw_outputs(self._network, self._hardware, pixels)
        graph, given, (boxes, scores) = self._recorded
        given.copy_(torch.from_numpy(pixels))
        graph.replay()
        return boxes.cpu().numpy(), scores.cpu().numpy()

    @torch.no_grad()
    def _record(self, pixels: Pixels) -> None:
        graph, given = torch.cuda.CUDAGraph(), self._hardware.tensor(pixels)
        with torch.cuda.graph(graph):
            outputs = self._network.decode(self._network(self._hardware.images(given)))
        self._recorded = graph, given, outputs


def _by_shape(photos: Sequence[Photo], recipe: Recipe) -> list[Photo]:
    def strides(photo: Photo) -> list[int]:
        return [-(-side // STRIDE) for side in fitted((photo.width, photo.height), recipe.size)]

    return sorted(photos, key=strides)
