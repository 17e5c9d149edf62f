"""YOLOX-s under the names of Megvii's checkpoint, with random weights and none of our modules.

The names and the wiring are those of `yolox/models` in Megvii-BaseDetection/YOLOX.
"""

import torch
from torch.nn import functional


class YoloxS:
    """Each layer makes its tensors when it is first run, so one call fills `tensors`."""

    def __init__(self):
        self.tensors = {}
        self._random = torch.Generator().manual_seed(1)
        self(torch.zeros(1, 3, 32, 32))

    def __call__(self, bgr):
        """From 0 to 255, to batch × anchors × (4 for the box, objectness, 80 classes)."""
        corners = [bgr[..., y::2, x::2] for y, x in ((0, 0), (1, 0), (0, 1), (1, 1))]
        x = self._unit("backbone.backbone.stem.conv", torch.cat(corners, 1), 32, 3, gain=1 / 100)
        dark = {}
        for n, width, depth in ((2, 64, 1), (3, 128, 3), (4, 256, 3)):
            x = self._unit(f"backbone.backbone.dark{n}.0", x, width, 3, stride=2)
            x = dark[n] = self._csp(f"backbone.backbone.dark{n}.1", x, width, depth, add=True)
        x = self._unit("backbone.backbone.dark5.0", x, 512, 3, stride=2)
        x = self._unit("backbone.backbone.dark5.1.conv1", x, 256)
        pools = [functional.max_pool2d(x, side, 1, side // 2) for side in (1, 5, 9, 13)]
        x = self._unit("backbone.backbone.dark5.1.conv2", torch.cat(pools, 1), 512)
        x = self._csp("backbone.backbone.dark5.2", x, 512)

        top = self._unit("backbone.lateral_conv0", x, 256)
        x = self._csp("backbone.C3_p4", torch.cat([_doubled(top), dark[4]], 1), 256)
        middle = self._unit("backbone.reduce_conv1", x, 128)
        levels = [self._csp("backbone.C3_p3", torch.cat([_doubled(middle), dark[3]], 1), 128)]
        for down, merge, beside in (("bu_conv2", "C3_n3", middle), ("bu_conv1", "C3_n4", top)):
            width = beside.shape[1]
            x = self._unit(f"backbone.{down}", levels[-1], width, 3, stride=2)
            levels.append(self._csp(f"backbone.{merge}", torch.cat([x, beside], 1), 2 * width))
        return torch.cat([self._head(n, x).flatten(2) for n, x in enumerate(levels)], 2).mT

    def _head(self, level, x):
        kind = box = self._unit(f"head.stems.{level}", x, 128)
        for n in (0, 1):
            kind = self._unit(f"head.cls_convs.{level}.{n}", kind, 128, 3)
            box = self._unit(f"head.reg_convs.{level}.{n}", box, 128, 3)
        outputs = []
        for name, seen, width in (("reg", box, 4), ("obj", box, 1), ("cls", kind, 80)):
            weight = self._tensor(f"head.{name}_preds.{level}.weight", (width, 128, 1, 1), 0, 0.2)
            bias = self._tensor(f"head.{name}_preds.{level}.bias", (width,), 0, 0.2)
            outputs.append(functional.conv2d(seen, weight, bias))
        return torch.cat(outputs, 1)

    def _csp(self, name, x, width, depth=1, add=False):
        inner, outer = (self._unit(f"{name}.conv{n}", x, width // 2) for n in (1, 2))
        for n in range(depth):
            y = self._unit(f"{name}.m.{n}.conv1", inner, width // 2)
            y = self._unit(f"{name}.m.{n}.conv2", y, width // 2, 3)
            inner = inner + y if add else y
        return self._unit(f"{name}.conv3", torch.cat([inner, outer], 1), width)

    def _unit(self, name, x, width, side=1, stride=1, gain=1.0):
        shape = width, x.shape[1], side, side
        spread = 2.5 * gain / (x.shape[1] * side**2) ** 0.5
        weight = self._tensor(f"{name}.conv.weight", shape, 0, spread)
        norm = {
            key: self._tensor(f"{name}.bn.{key}", (width,), centre, 0.2)
            for key, centre in (("weight", 1), ("bias", 0), ("running_mean", 0), ("running_var", 1))
        }
        self.tensors[f"{name}.bn.num_batches_tracked"] = torch.tensor(1)
        x = functional.conv2d(x, weight, stride=stride, padding=side // 2)
        return functional.silu(functional.batch_norm(x, **norm, eps=0.001))

    def _tensor(self, name, shape, centre, spread):
        if name not in self.tensors:
            low, high = centre - spread, centre + spread
            self.tensors[name] = torch.empty(shape).uniform_(low, high, generator=self._random)
        return self.tensors[name]


def _doubled(x):
    return x.repeat_interleave(2, 2).repeat_interleave(2, 3)
