"""Writes a network as one ONNX file, and proves that the file computes what torch does."""

import io
import warnings
from collections.abc import Iterator
from dataclasses import replace
from threading import Event

import numpy as np
import onnx
import torch
from PIL import Image
from torch import Tensor, nn

from workbench.api.model import DetectionModel
from workbench.domain.errors import Cancelled, UserError, out_of_memory
from workbench.domain.files import replacing
from workbench.domain.i18n import tr
from workbench.imaging.decode import Pixels
from workbench.imaging.letterbox import STRIDE, letterbox, load
from workbench.inference.card import EMBEDDING, INPUT, MASKS, OUTPUTS, ModelCard
from workbench.inference.model_checksum import serialise_model
from workbench.inference.model_file import ModelFile
from workbench.inference.tiling import cut_tiles
from workbench.jobs.events import Emit, Exported, Progressed
from workbench.jobs.job import ExportJob
from workbench.nn.network import as_images
from workbench.worker.embedding import tapping_embedding
from workbench.worker.export_check import Difference, difference, masks_differ, unordered_difference
from workbench.worker.hardware import Hardware
from workbench.worker.predict import outputs_with_masks
from workbench.worker.weights import load_network

_OPSET = 18
_OTHER_SHAPE = (4 * STRIDE, 5 * STRIDE)
"""A width and a height that the trace has not seen."""


class _ExportWrapper(nn.Module):
    """From bytes to boxes and scores, so that a user of the file has only NMS left to do."""

    def __init__(self, network: DetectionModel, with_masks: bool) -> None:
        super().__init__()
        self.network, self._with_masks = network, with_masks

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        images = as_images(image)
        with tapping_embedding(self.network) as embeddings:
            ((boxes, scores),), masks = self.network.detections_and_masks(images)
        embedding = embeddings[0] if embeddings else images.mean((2, 3))
        if self._with_masks and masks is not None:
            return boxes[None], scores[None], masks, embedding
        return boxes[None], scores[None], embedding


def export(job: ExportJob, emit: Emit, stop: Event) -> None:
    card = ModelCard.from_metadata(job.card, job.target.name)
    emit(Progressed(0.0, tr("Converting the network")))
    network = load_network(job.module, job.recipe, len(card.classes), job.weights)
    model = to_onnx(network, len(card.classes), with_masks=bool(card.segmented))

    job.target.parent.mkdir(parents=True, exist_ok=True)
    with replacing(job.target) as scratch:
        scratch.write_bytes(serialise_model(model, job.card))
        written, differences = ModelFile(scratch), list[Difference]()
        for pixels in _check_images(job, card):
            if stop.is_set():
                raise Cancelled
            share = len(differences) / (len(job.photos) + 1)
            emit(Progressed(0.5 + share / 2, tr("Checking the model file")))
            differences.append(_compare(network, written, pixels))
        boxes, scores = np.max([(each.pixels, each.score) for each in differences], axis=0).tolist()
        if any(each.matters for each in differences):
            raise UserError(
                tr(
                    "The model file was not written, as its detections differ from the run's, by "
                    "up to {pixels} pixels and {confidence} in confidence. The fault lies in how "
                    "{detector} is converted; report it to that detector's maker, and export a "
                    "run of another detector.",
                    pixels=f"{boxes:.3g}",
                    confidence=f"{scores:.2g}",
                    detector=card.detector,
                )
            )
    emit(Exported(len(job.photos), boxes, scores))


def to_onnx(network: DetectionModel, classes: int, *, with_masks: bool = False) -> onnx.ModelProto:
    example = torch.zeros(1, 2 * STRIDE, 3 * STRIDE, 3, dtype=torch.uint8)
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        # Tracing takes a second or two, and needs no symbolic shapes from a plugin's code.
        torch.onnx.export(
            _ExportWrapper(network, with_masks).eval(),
            (example,),
            file,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=_OPSET,
            input_names=[INPUT],
            output_names=[*OUTPUTS, *([MASKS] if with_masks else []), EMBEDDING],
            dynamic_axes={INPUT: {1: "height", 2: "width"}},
        )
    model = onnx.load_from_string(file.getvalue())
    # The tracer leaves these shapes nameless; whoever opens the file should be able to read them.
    shapes: dict[str, list[int | str]] = {
        OUTPUTS[0]: [1, "cells", 4],
        OUTPUTS[1]: [1, "cells", classes],
        MASKS: [1, 1 + classes, "rows", "columns"],
        EMBEDDING: [1, "features"],
    }
    for output in model.graph.output:
        shape = shapes[output.name]
        output.type.CopyFrom(onnx.helper.make_tensor_type_proto(onnx.TensorProto.FLOAT, shape))
    return model


def _check_images(job: ExportJob, card: ModelCard) -> Iterator[Pixels]:
    """The photos, and the last again in another shape: they may all be square.

    Noise serves only where there is no photo. It drives a network far beyond anything that it has
    seen, and rounding errors with it.
    """
    pixels = np.random.default_rng(0).integers(0, 256, (*_OTHER_SHAPE[::-1], 3), np.uint8)
    for photo in job.photos:
        pixels = cut_tiles(load(photo.path, card.size, photo.name).pixels, card.tile)[0].pixels
        yield pixels
    yield np.asarray(Image.fromarray(pixels).resize(_OTHER_SHAPE, Image.Resampling.BILINEAR))


def _compare(network: DetectionModel, file: ModelFile, pixels: Pixels) -> Difference:
    fixed_shape = UserError(
        tr(
            "The model file was not written, as it would not work on photos of every shape. The "
            "fault lies in how {detector} is converted; report it to that detector's maker, and "
            "export a run of another detector.",
            detector=file.card.detector,
        )
    )
    cpu = Hardware(torch.device("cpu"))
    boxes, scores, *masks = outputs_with_masks(network, cpu, letterbox(pixels)[None])
    try:
        actual = file.raw_outputs(pixels)
    except UserError as error:
        if error.__cause__ and out_of_memory(error.__cause__):
            raise MemoryError from error
        raise fixed_shape from error
    height, width = pixels.shape[:2]
    if not network.static_shapes:
        return unordered_difference((boxes[0], scores[0]), actual, width=width, height=height)
    if (actual[0].shape, actual[1].shape) != (boxes[0].shape, scores[0].shape):
        raise fixed_shape
    found = difference((boxes[0], scores[0]), actual, width=width, height=height)
    if file.card.segmented and masks_differ(masks[0][0], file.raw_masks(pixels)):
        return replace(found, matters=True)
    return found
