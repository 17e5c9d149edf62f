"""FTR-YOLO's building blocks, under the paper's names."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from workbench.nn.blocks import CBS


class Ghost(nn.Module):
    """Makes half of its channels by a full convolution, and the rest cheaply from those."""

    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        super().__init__()
        half = outputs // 2
        self.primary = CBS(inputs, half, 3, stride)
        self.cheap = CBS(half, half, 5, groups=half)

    def forward(self, x: Tensor) -> Tensor:
        y = self.primary(x)
        if not (y.is_cpu and y.dtype == torch.bfloat16):
            return torch.cat([y, self.cheap(y)], 1)
        # On a CPU, a depthwise kernel's gradient takes four times as long in bf16 as in fp32.
        with torch.autocast("cpu", enabled=False):
            return torch.cat([y, self.cheap(y.float()).to(y.dtype)], 1)


def conv3(inputs: int, outputs: int, stride: int = 1, *, ghost: bool) -> nn.Module:
    return Ghost(inputs, outputs, stride) if ghost else CBS(inputs, outputs, 3, stride)


class ESE(nn.Module):
    """Channel attention with a single layer."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gate = nn.Linear(width, width)
        nn.init.normal_(self.gate.weight, std=0.001)
        nn.init.constant_(self.gate.bias, 1.2785)  # Its SiLU is 1, so the gate starts open.

    def forward(self, x: Tensor) -> Tensor:
        return x * functional.silu(self.gate(x.mean((2, 3))))[..., None, None]


class OSA(nn.Module):
    """One-shot aggregation of a chain of five. With `ghost` and `re` it is GC-RE-OSA."""

    def __init__(
        self, inputs: int, middle: int, outputs: int, *, ghost: bool = True, re: bool = True
    ) -> None:
        super().__init__()
        self.chain = nn.ModuleList(
            conv3(width, middle, ghost=ghost) for width in (inputs, *[middle] * 4)
        )
        self.merge = CBS(inputs + 5 * middle, outputs)
        self.attention = ESE(outputs) if re else nn.Identity()
        self.residual = re and inputs == outputs

    def forward(self, x: Tensor) -> Tensor:
        seen = [x]
        for link in self.chain:
            seen.append(link(seen[-1]))
        y: Tensor = self.attention(self.merge(torch.cat(seen, 1)))
        return x + y if self.residual else y


class LDS(nn.Module):
    """Halves the size by a narrow strided convolution, added to the plain average."""

    def __init__(self, width: int) -> None:
        super().__init__()
        narrow = width // 4
        self.learnt = nn.Sequential(
            CBS(width, narrow), CBS(narrow, narrow, 3, 2), CBS(narrow, width, activate=False)
        )
        self.average = nn.AvgPool2d(2)

    def forward(self, x: Tensor) -> Tensor:
        return functional.silu(self.learnt(x) + self.average(x))
