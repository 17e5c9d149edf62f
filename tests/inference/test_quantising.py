import numpy as np
import onnx
import pytest

from workbench.inference.model_file import import_onnxruntime
from workbench.inference.quantising import quantise

NETWORK = """
<ir_version: 9, opset_import: ["" : 18]>
net (uint8[1,H,W,3] image) => (float[1,H,W,128] tokens, float[1,128,H,W] map, float[64,64] at) {
    levels = Cast<to = 1>(image)
    planes = Transpose<perm = [0, 3, 1, 2]>(levels)
    wide = Conv(planes, stem)
    deep = Conv<group = 128, pads = [1, 1, 1, 1]>(wide, depthwise)
    active = ACTIVATION(deep)
    map = Conv(active, pointwise)
    last = Transpose<perm = [0, 2, 3, 1]>(map)
    tokens = MatMul(last, linear)
    at = Neg(places)
}
"""
PIXELS = np.random.default_rng(0).integers(0, 256, (32, 32, 3), np.uint8)


def write_network(path, activation):
    model, rng = (
        onnx.parser.parse_model(NETWORK.replace("ACTIVATION", activation)),
        np.random.default_rng(1),
    )
    weights = {
        "stem": rng.normal(0, 0.01, (128, 3, 1, 1)),
        "depthwise": rng.normal(0, 0.3, (128, 1, 3, 3)),
        "pointwise": rng.normal(0, 0.1, (128, 128, 1, 1)),
        "linear": rng.normal(0, 0.1, (128, 128)),
        "places": np.arange(4096).reshape(64, 64) + 0.5,
    }
    for name, values in weights.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.float32(values), name))
    for number, node in enumerate(model.graph.node):
        node.name = f"node {number}"
    onnx.save(model, path)
    return path


def outputs(path):
    session = import_onnxruntime().InferenceSession(path, providers=["CPUExecutionProvider"])
    return session.run(None, {"image": PIXELS[None]})


@pytest.mark.parametrize(("activation", "calibrated"), [("HardSwish", False), ("Relu", True)])
def test_a_mobilenets_convolutions_stay_in_float_and_every_output_survives(
    tmp_path, activation, calibrated
):
    full, small = write_network(tmp_path / "full.onnx", activation), tmp_path / "small.onnx"
    images = iter([PIXELS])
    quantise(full, small, images)
    operators = {node.op_type for node in onnx.load(small).graph.node}
    assert "MatMulInteger" in operators
    assert ("QuantizeLinear" in operators) == (not list(images)) == calibrated
    assert small.stat().st_size < 0.6 * full.stat().st_size
    (tokens, maps, places), after = outputs(full), outputs(small)
    assert np.abs(after[0] - tokens).mean() < 0.1 * tokens.std()
    assert np.abs(after[1] - maps).mean() < (0.1 if calibrated else 0.001) * maps.std()
    assert (after[2] == places).all()
