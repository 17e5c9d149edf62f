"""Runs a model on photos exactly as a model file is run, but in batches."""

import math
from collections.abc import Callable, Generator, Hashable, Sequence
from contextlib import closing, suppress
from functools import partial
from itertools import groupby, islice
from threading import Event

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from workbench.api.model import DetectionModel, Detections
from workbench.dataset.photo_cache import PhotoCache
from workbench.domain.boxes import Boxes
from workbench.domain.errors import Cancelled, out_of_memory
from workbench.domain.i18n import tr
from workbench.domain.masks import PackedMasks
from workbench.domain.parallel import prefetch
from workbench.domain.photo import Photo
from workbench.domain.recipe import Recipe
from workbench.evaluation.score import MIN_CONFIDENCE
from workbench.imaging.decode import Pixels, fit_size
from workbench.imaging.letterbox import STRIDE, letterbox
from workbench.inference import tiling
from workbench.jobs.events import Detected, Emit, Progressed, Started
from workbench.jobs.job import PredictJob
from workbench.nn.network import count_parameters
from workbench.worker.hardware import Hardware, choose_hardware
from workbench.worker.weights import load_network

_REPEATS_BEFORE_CAPTURE = 4
_MAX_BATCH_PIXELS = 1_500_000

Outputs = tuple[NDArray[np.float32], NDArray[np.float32]]
"""Candidates' boxes and scores, of one image or of a batch."""
Arrays = tuple[NDArray[np.float32], ...]
"""`Outputs`, which masks may follow."""
BatchPredictor = Callable[[Pixels, Sequence[Hashable]], Arrays]
"""Runs a model on a batch of images. Each comes with a key, under which it may be cached."""


def predict(job: PredictJob, emit: Emit, stop: Event) -> None:
    hardware = choose_hardware()
    model = hardware.place(load_network(job.module, job.recipe, len(job.classes), job.weights))
    emit(Started(hardware.name, "fp32", count_parameters(model)))
    uncached, total = PhotoCache(job.recipe.size, limit=0), len(job.photos)
    predictor: BatchPredictor = Predictor(model, hardware)
    if job.recipe.lesions:
        predictor = partial(outputs_with_masks, model, hardware)
    stream = _predictions(predictor, job.recipe, job.photos, uncached)
    with closing(stream):
        for done, (photo, boxes, masks) in enumerate(stream, 1):
            emit(Detected(photo.id, boxes, masks))
            emit(Progressed(done / total, tr("Photo {done} of {total}", done=done, total=total)))
            if stop.is_set():
                raise Cancelled


def detections(
    predictor: BatchPredictor, recipe: Recipe, photos: Sequence[Photo], cache: PhotoCache
) -> Generator[tuple[Photo, Boxes], None, None]:
    """Each photo with its detections in its own pixels. Photos of one shape come together."""
    with closing(_predictions(predictor, recipe, photos, cache)) as stream:
        for photo, boxes, _ in stream:
            yield photo, boxes


def _predictions(
    predictor: BatchPredictor, recipe: Recipe, photos: Sequence[Photo], cache: PhotoCache
) -> Generator[tuple[Photo, Boxes, PackedMasks | None], None, None]:
    loaded = prefetch(lambda photo: (photo, cache.get(photo)), _sort_by_shape(photos, recipe))
    with closing(loaded):
        tiled = (
            (photo, resized, tiling.cut_tiles(resized.pixels, recipe.tile))
            for photo, resized in loaded
        )
        # Padding a photo to another's shape would change its detections.
        for _, same_shape in groupby(tiled, key=lambda one: letterbox(one[2][0].pixels).shape):
            while batch := list(islice(same_shape, 1 if recipe.tile else recipe.batch)):
                pixels = np.stack([letterbox(tile.pixels) for *_, tiles in batch for tile in tiles])
                keys = [(photo.id, n) for photo, _, tiles in batch for n in range(len(tiles))]
                outputs = iter(_predict_in_chunks(predictor, pixels, keys))
                for photo, resized, tiles in batch:
                    own = list(islice(outputs, len(tiles)))
                    candidates = [(boxes, scores) for boxes, scores, *_ in own]
                    merged = tiling.merge_tiles(
                        tiles, candidates, MIN_CONFIDENCE, recipe.nms_iou, recipe.competing
                    )
                    # A model with masks is never tiled.
                    masks = PackedMasks.of_shares(own[0][2]) if len(own[0]) > 2 else None
                    yield photo, resized.to_photo(merged), masks


def _predict_in_chunks(
    predictor: BatchPredictor, pixels: Pixels, keys: Sequence[Hashable]
) -> list[Arrays]:
    """Each image's outputs. Halves a batch that is large, or for which the memory runs out."""
    if len(pixels) == 1 or pixels[..., 0].size <= _MAX_BATCH_PIXELS:
        try:
            return list(zip(*predictor(pixels, keys), strict=True))
        except RuntimeError as error:
            if len(pixels) == 1 or not out_of_memory(error):
                raise
    half = len(pixels) // 2
    return [
        *_predict_in_chunks(predictor, pixels[:half], keys[:half]),
        *_predict_in_chunks(predictor, pixels[half:], keys[half:]),
    ]


def to_arrays(batch: Sequence[Detections]) -> Outputs:
    """Images with fewer candidates are padded with boxes without area, which NMS drops."""
    boxes = pad_sequence([each.boxes for each in batch], batch_first=True)
    scores = pad_sequence([each.scores for each in batch], batch_first=True)
    return boxes.float().cpu().numpy(), scores.float().cpu().numpy()


@torch.inference_mode()
def raw_outputs(model: DetectionModel, hardware: Hardware, pixels: Pixels) -> Outputs:
    """The candidates of a batch of letterboxed images, before NMS."""
    return to_arrays(model.detections(hardware.images(hardware.tensor(pixels))))


@torch.inference_mode()
def outputs_with_masks(
    model: DetectionModel, hardware: Hardware, pixels: Pixels, *_: object
) -> Arrays:
    found, masks = model.detections_and_masks(hardware.images(hardware.tensor(pixels)))
    return to_arrays(found) if masks is None else (*to_arrays(found), masks.float().cpu().numpy())


class Predictor:
    """`raw_outputs`, but a batch shape that keeps coming is captured and replayed as a CUDA graph.

    At small batches a GPU would otherwise spend most of its time waiting for Python.
    """

    def __init__(self, model: DetectionModel, hardware: Hardware) -> None:
        self._model, self._hardware = model, hardware
        self._can_capture = model.static_shapes and hardware.device.type == "cuda"
        self._shape: tuple[int, ...] = ()
        self._repeats = 0
        self._captured: tuple[torch.cuda.CUDAGraph, Tensor, list[Detections]] | None = None

    def __call__(self, pixels: Pixels, *_: object) -> Outputs:
        if pixels.shape != self._shape:
            self._shape, self._repeats, self._captured = pixels.shape, 0, None
        self._repeats += 1
        if self._can_capture and self._repeats == _REPEATS_BEFORE_CAPTURE:
            with suppress(RuntimeError):  # A plugin's model may do what cannot be captured.
                self._capture(pixels)
        if self._captured is None:
            return raw_outputs(self._model, self._hardware, pixels)
        graph, graph_input, graph_output = self._captured
        graph_input.copy_(torch.from_numpy(pixels))
        graph.replay()
        return to_arrays(graph_output)

    @torch.no_grad()
    def _capture(self, pixels: Pixels) -> None:
        graph, graph_input = torch.cuda.CUDAGraph(), self._hardware.tensor(pixels)
        with torch.cuda.graph(graph):
            graph_output = self._model.detections(self._hardware.images(graph_input))
        self._captured = graph, graph_input, graph_output


def _sort_by_shape(photos: Sequence[Photo], recipe: Recipe) -> list[Photo]:
    def size_in_strides(photo: Photo) -> list[int]:
        size = fit_size((photo.width, photo.height), recipe.size)
        return [math.ceil(length / STRIDE) for length in size]

    return sorted(photos, key=size_in_strides)
