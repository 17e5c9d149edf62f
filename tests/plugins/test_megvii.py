"""Megvii's checkpoint, whose names come from their repository and not from our mapping."""

from dataclasses import replace

import pytest
import torch
from support.painted_photos import GFCD, train_job
from support.yolox_s import YoloxS

from workbench.worker.train.initial_weights import initialise_network
from workbench_plugins.detectors.gfcd_yoloxs import YOLOX_S


@pytest.mark.slow
def test_at_step_0_gfcd_computes_what_yolox_does_on_its_own_kind_of_input(tmp_path):
    yolox, file = YoloxS(), tmp_path / "yolox_s.pth"
    learned = [each for name, each in yolox.tensors.items() if name.endswith(("weight", "bias"))]
    assert round(sum(map(torch.numel, learned)) / 1e6, 2) == 8.97  # YOLOX-s's, on COCO.
    torch.save({"model": yolox.tensors}, file)
    job = replace(train_job(GFCD, [], tmp_path), start={YOLOX_S.source: file})
    network = initialise_network(job).eval().requires_grad_(False)
    for number, level in enumerate(network.head.levels):  # Ours start anew; these show the branch.
        level.classes.weight.copy_(yolox.tensors[f"head.cls_preds.{number}.weight"][:2])
        level.classes.bias.copy_(yolox.tensors[f"head.cls_preds.{number}.bias"][:2])

    images = torch.rand(1, 3, 64, 96)
    ours, theirs = network(images), yolox(255 * images.flip(1))[..., :7]
    together = torch.cat([ours.shapes, ours.objectness, ours.classes], 2)
    assert torch.allclose(together, theirs, atol=1e-4)
    # The image still shows at the far end, so a fault in an early layer would too.
    assert not torch.allclose(together, yolox(255 * images)[..., :7], atol=1e-2)
