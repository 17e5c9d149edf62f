"""Shows that GFCD-YOLOXS, started from a YOLOX-s checkpoint, gives that network's outputs.

    uv run --with pixeltable-yolox python benchmarks/yolox_equality.py

The checkpoint is a packaged YOLOX's with random weights, so nothing is downloaded.
"""

import torch
from yolox.models import YoloPafpn, YoloxHead, YoloxModule

from workbench.nn.network import build_network
from workbench_plugins.detectors.gfcd_yoloxs import DETECTOR, YOLOX_S


def main() -> None:
    torch.manual_seed(0)
    theirs = YoloxModule(YoloPafpn(0.33, 0.5), YoloxHead(80, 0.5))
    images = torch.rand(2, 3, 128, 160)
    for layer in theirs.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.eps, layer.momentum = 0.001, 1.0  # The first is YOLOX's own setting.
    theirs.backbone(255 * images.flip(1))  # Real statistics, or deep layers would see no signal.
    expected = theirs.eval()(255 * images.flip(1))

    ours = build_network(DETECTOR.module, 3, {})
    ours.start_from(YOLOX_S.source, theirs.state_dict())
    output = ours.eval()(images)
    boxes = output.boxes()
    centred = torch.cat([(boxes[..., :2] + boxes[..., 2:]) / 2, boxes[..., 2:] - boxes[..., :2]], 2)
    moved = (centred - expected[..., :4]).abs().max().item()
    changed = (output.objectness.sigmoid() - expected[..., 4:5]).abs().max().item()
    print(f"Boxes differ by {moved:.1e} pixels at most, and objectness by {changed:.1e}.")
    assert moved < 0.01 and changed < 1e-4


if __name__ == "__main__":
    main()
