"""The neck of GC-RE-OSA blocks."""

from collections.abc import Sequence

from torch import nn

from workbench.nn.neck import Neck
from workbench_plugins.detectors.ftr_yolo.blocks import OSA, Ghost


def osa_neck(inputs: Sequence[int]) -> Neck:
    c3, c4, c5 = inputs
    return Neck(
        t5=nn.Identity(),
        t4=OSA(c5 + c4, 160, 256),
        p3=OSA(256 + c3, 128, 128),
        down3=Ghost(128, 128, 2),
        p4=OSA(128 + 256, 160, 256),
        down4=Ghost(256, 256, 2),
        p5=OSA(256 + c5, 192, 512),
    )
