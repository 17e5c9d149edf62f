"""Turns a model file's network into INT8, and leaves the decoding of its boxes as it is."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from workbench.imaging.decode import Pixels
from workbench.imaging.letterbox import letterbox
from workbench.inference.card import INPUT
from workbench.inference.model_file import import_onnxruntime

# ONNX operators.
_CONV, _IDENTITY, _SHAPE = "Conv", "Identity", "Shape"  # not translated
_BETWEEN_CONVOLUTIONS = {"Relu", "Sigmoid", "Mul", "Add", "Concat"}  # not translated
_RESAMPLING = {"MaxPool", "Resize"}  # not translated
_CAST, _HARD_SWISH, _MATMUL = "Cast", "HardSwish", "MatMul"  # not translated
_MIN_HALVED_SIZE, _MAX_HALVED_VALUE = 1024, 64
"""Half precision suits weights, and is too coarse for a table of positions in pixels."""


def quantise(source: Path, target: Path, images: Iterable[Pixels]) -> None:
    """Convolutions get their ranges from `images`. A transformer's are found as it runs.

    A network with a MobileNetV3 keeps its convolutions in float, and `images` are not read.
    """
    import_onnxruntime()
    from onnxruntime import quantization

    class CalibrationImages(quantization.CalibrationDataReader):  # type: ignore[misc]
        inputs = ({INPUT: letterbox(pixels)[None]} for pixels in images)

        def get_next(self) -> Any:
            return next(self.inputs, None)

    model = onnx.load(source)
    _fold_aliases(model.graph)
    # Seven bits for weights: with eight, sums overflow on processors without VNNI.
    weights = {"per_channel": True, "reduce_range": True}
    logging.disable(logging.WARNING)  # Its advice is for programmers.
    try:
        large = _large_matmuls(model.graph)
        if not _has_mobilenet(model.graph) and (inner := _inner_nodes(model.graph)):
            quantization.quantize_static(
                model,
                target,
                CalibrationImages(),
                op_types_to_quantize=[_CONV, *_BETWEEN_CONVOLUTIONS, *_RESAMPLING],
                nodes_to_quantize=inner,
                activation_type=quantization.QuantType.QUInt8,
                extra_options={"CalibMovingAverage": True, "CalibMovingAverageConstant": 0.2},
                **weights,
            )
            model = onnx.load(target)
        if large:
            quantization.quantize_dynamic(
                model, target, [_MATMUL], nodes_to_quantize=large, **weights
            )
            model = onnx.load(target)
    finally:
        logging.disable(logging.NOTSET)
    _store_as_halves(model.graph)
    onnx.save(model, target)


def _has_mobilenet(graph: onnx.GraphProto) -> bool:
    """Depthwise convolutions with hard swish lose much in static INT8, and gain little speed."""
    grouped = any(
        each.name == "group" and each.i > 1 for node in graph.node for each in node.attribute
    )
    return grouped and any(node.op_type == _HARD_SWISH for node in graph.node)


def _store_as_halves(graph: onnx.GraphProto) -> None:
    """The float weights that are left. onnxruntime folds each cast as it opens the file."""
    casts = []
    for tensor in graph.initializer:
        if tensor.data_type != onnx.TensorProto.FLOAT:
            continue
        values, name = onnx.numpy_helper.to_array(tensor), tensor.name
        if (
            values.ndim > 1
            and values.size >= _MIN_HALVED_SIZE
            and abs(values).max() < _MAX_HALVED_VALUE
        ):
            tensor.CopyFrom(onnx.numpy_helper.from_array(values.astype(np.float16), f"{name}_fp16"))
            casts.append(
                onnx.helper.make_node(_CAST, [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            )
    for cast in casts:
        graph.node.insert(0, cast)


def _fold_aliases(graph: onnx.GraphProto) -> None:
    """The exporter gives equal weights one copy and several names, which the quantiser loses."""
    stored = {each.name: each for each in graph.initializer}
    for node in [n for n in graph.node if n.op_type == _IDENTITY and n.input[0] in stored]:
        graph.initializer.append(stored[node.input[0]])
        graph.initializer[-1].name = node.output[0]
        graph.node.remove(node)


def _inner_nodes(graph: onnx.GraphProto) -> list[str]:
    """Convolutions that feed another, and the simple steps that follow from them alone.

    Boxes in pixels and scores of 0 to 1 cannot share 256 levels, so the last ones stay out.
    """
    feeding: set[str] = set()
    for node in reversed(graph.node):
        if node.op_type == _CONV or (node.op_type != _SHAPE and feeding.intersection(node.output)):
            feeding.update(node.input)
    chosen, made = [], set[str]()
    for node in graph.node:
        follows = (node.op_type in _BETWEEN_CONVOLUTIONS and made.issuperset(node.input)) or (
            node.op_type in _RESAMPLING and node.input[0] in made
        )
        if feeding.intersection(node.output) and (node.op_type == _CONV or follows):
            chosen.append(node.name)
            made.update(node.output)
    return chosen


def _large_matmuls(graph: onnx.GraphProto) -> list[str]:
    large = {
        each.name for each in graph.initializer if len(each.dims) == 2 and min(each.dims) >= 128
    }
    return [node.name for node in graph.node if node.op_type == _MATMUL and node.input[1] in large]
