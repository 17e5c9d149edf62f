"""Frozen linear layers in dynamic INT8, which nearly doubles their speed on a CPU without bf16."""

import torch
from torch import Tensor, nn

_WEIGHT_LEVELS = 63
"""Seven bits: with eight, sums overflow on processors without VNNI."""


def int8_supported() -> bool:
    is_x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return is_x86 and torch.backends.mkldnn.is_available()


class Int8Linear(nn.Module):
    """oneDNN's own operator is used, as `torch.ao.quantization` is deprecated."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        self._scales = weight.abs().amax(1).clamp_min(1e-12) / _WEIGHT_LEVELS
        self._zero_points = torch.zeros(len(weight), dtype=torch.long)
        levels = (weight / self._scales[:, None]).round().to(torch.int8)
        self._packed, self._bias = torch.ops.onednn.qlinear_prepack(levels, None), bias

    def forward(self, x: Tensor) -> Tensor:
        low, high = (bound.item() for bound in x.aminmax())
        scale = max(max(high, 0) - min(low, 0), 1e-12) / 254
        zero_point = int(-min(low, 0) / scale) + 1
        # Converting truncates, so the half makes it round.
        levels = torch.add(torch.tensor(zero_point + 0.5), x, alpha=1 / scale)
        y: Tensor = torch.ops.onednn.qlinear_pointwise(
            levels.clamp_max_(255).to(torch.uint8),
            scale,
            zero_point,
            self._packed,
            self._scales,
            self._zero_points,
            self._bias,
            output_scale=1.0,
            output_zero_point=0,
            output_dtype=torch.float32,
            post_op_name="none",
            post_op_args=[],
            post_op_algorithm="",
        )
        return y
