"""Writes a network as one ONNX file, and proves that the file computes what torch does."""

import io
import warnings
from threading import Event

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from workbench.domain.errors import Cancelled, UserError
from workbench.domain.files import replacing
from workbench.imaging.decode import Pixels
from workbench.imaging.letterbox import STRIDE, letterbox, load
from workbench.inference.card import INPUT, OUTPUTS, ModelCard
from workbench.inference.model_checksum import serialised
from workbench.inference.model_file import ModelFile
from workbench.inference.tiling import cut
from workbench.jobs.events import Emit, Exported, Progressed
from workbench.jobs.job import ExportJob
from workbench.nn.network import Network, as_images
from workbench.training.hardware import Hardware
from workbench.training.predict import raw_outputs
from workbench.training.weights import load_network

BOX_TOLERANCE = 0.1
"""Pixels of the input."""
SCORE_TOLERANCE = 0.001
_OPSET = 18


class _Deployed(nn.Module):
    """From bytes to boxes and scores, so that a user of the file has only NMS left to do."""

    def __init__(self, network: Network[object]) -> None:
        super().__init__()
        self.network = network

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        return self.network.decode(self.network(as_images(image)))


def export(job: ExportJob, emit: Emit, stop: Event) -> None:
    card = ModelCard.from_metadata(job.card, job.target.name)
    emit(Progressed(0.0, "Converting the network"))
    network = load_network(job.module, job.recipe, len(card.classes), job.weights)
    model = to_onnx(network, len(card.classes))

    job.target.parent.mkdir(parents=True, exist_ok=True)
    with replacing(job.target) as scratch:
        scratch.write_bytes(serialised(model, job.card))
        written = ModelFile(scratch)
        # The photos may all be square, or there may be none; the file must take any shape.
        noise = np.random.default_rng(0).integers(0, 256, (5 * STRIDE, 4 * STRIDE, 3), np.uint8)
        differences = [_differences(network, written, noise)]
        for done, photo in enumerate(job.photos):
            if stop.is_set():
                raise Cancelled
            emit(Progressed(0.5 + done / len(job.photos) / 2, "Checking the model file"))
            first, *_ = cut(load(photo.path, card.size, photo.name).pixels, card.tile)
            differences.append(_differences(network, written, first.pixels))
        boxes, scores = np.max(differences, axis=0).tolist()
        if not (boxes <= BOX_TOLERANCE and scores <= SCORE_TOLERANCE):
            raise UserError(
                f"The model file was not written, as it differs from the run by {boxes:.2g} pixels "
                f"and {scores:.2g} in confidence; update onnxruntime and the detector's plugin."
            )
    emit(Exported(len(job.photos), boxes, scores))


def to_onnx(network: Network[object], classes: int) -> onnx.ModelProto:
    example = torch.zeros(1, 2 * STRIDE, 3 * STRIDE, 3, dtype=torch.uint8)
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        # Tracing takes a second or two, and needs no symbolic shapes from a plugin's code.
        torch.onnx.export(
            _Deployed(network).eval(),
            (example,),
            file,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=_OPSET,
            input_names=[INPUT],
            output_names=list(OUTPUTS),
            dynamic_axes={INPUT: {1: "height", 2: "width"}},
        )
    model = onnx.load_from_string(file.getvalue())
    # The tracer leaves these shapes nameless; whoever opens the file should be able to read them.
    for output, width in zip(model.graph.output, (4, classes), strict=True):
        shape: list[int | str] = [1, "cells", width]
        output.type.CopyFrom(onnx.helper.make_tensor_type_proto(onnx.TensorProto.FLOAT, shape))
    return model


def _differences(network: Network[object], file: ModelFile, pixels: Pixels) -> tuple[float, float]:
    """Compared before NMS, where the last digit can decide which of two boxes survives."""
    cpu = Hardware(torch.device("cpu"))
    boxes, scores = (batch[0] for batch in raw_outputs(network, cpu, letterbox(pixels)[None]))
    file_boxes, file_scores = file.raw(pixels)
    if boxes.shape != file_boxes.shape:
        return np.inf, np.inf
    # Detections are clipped to the photo, and far outside it a float has no fractions left.
    side = max(pixels.shape)
    moved = np.abs(boxes.clip(0, side) - file_boxes.clip(0, side))
    return float(moved.max()), float(np.abs(scores - file_scores).max())
