"""torchvision's MobileNetV3-Large as far as stride 16, prepared for short trainings on crops."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from workbench.nn.resnet import imagenet_normalise

WIDTHS = (24, 40, 112)
"""Of the features at strides 4, 8 and 16."""
_STAGE_ENDS = (3, 6, 12)
"""The blocks that give those features."""
_TIMM_BLOCKS = ["0.0", "1.0", "1.1", "2.0", "2.1", "2.2", "3.0", "3.1", "3.2", "3.3", "4.0", "4.1"]
_TIMM_LAYERS = (("conv_pw", "bn1"), ("conv_dw", "bn2"), ("conv_pwl", "bn3"))
_TIMM_FIRST_LAYERS = (("conv_dw", "bn1"), ("conv_pw", "bn2"))
_NORM_EPS = 1e-5


class _FoldedConv(nn.Module):
    """A convolution with frozen batch norm folded in, which suits small batches and is quicker.

    The norm's gain stays apart from the weights, so that one learning rate suits every channel.
    """

    gain: Tensor

    def __init__(self, conv_norm_activation: nn.Sequential) -> None:
        super().__init__()
        conv, _, *activation = conv_norm_activation
        assert isinstance(conv, nn.Conv2d)
        self.conv, self.activation = conv, nn.Sequential(*activation)
        self.bias = nn.Parameter(torch.zeros(conv.out_channels))
        self.register_buffer("gain", torch.ones(conv.out_channels, 1, 1, 1))

    def load(self, tensors: Mapping[str, Tensor], conv: str, norm: str) -> None:
        gain = tensors[f"{norm}.weight"] * (tensors[f"{norm}.running_var"] + _NORM_EPS).rsqrt()
        self.load_state_dict(
            {
                "conv.weight": tensors[f"{conv}.weight"],
                "bias": tensors[f"{norm}.bias"] - gain * tensors[f"{norm}.running_mean"],
                "gain": gain.view(self.gain.shape),
            }
        )

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.activation(
            self.conv._conv_forward(x, self.conv.weight * self.gain, self.bias)
        )
        return y


class _LocalSqueezeExcitation(nn.Module):
    """Averages over 160 pixels, not the whole image, so a photo gives what its crops gave."""

    def __init__(self, whole_image: nn.Module, stride: int) -> None:
        super().__init__()
        self.reduce, self.expand = (whole_image.get_submodule(name) for name in ("fc1", "fc2"))
        self._pool = 32 // stride

    def load(self, tensors: Mapping[str, Tensor], prefix: str) -> None:
        self.load_state_dict({name: tensors[f"{prefix}.conv_{name}"] for name in self.state_dict()})

    def forward(self, x: Tensor) -> Tensor:
        pooled = functional.avg_pool2d(x, self._pool)
        pooled = functional.avg_pool2d(pooled, 5, stride=1, padding=2, count_include_pad=False)
        gate = functional.hardsigmoid(self.expand(self.reduce(pooled).relu()))
        y: Tensor = x * functional.interpolate(gate, scale_factor=self._pool)
        return y


class MobileNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        # The import takes over a second, which a detector without a MobileNet need not wait for.
        from torchvision.models import mobilenet_v3_large
        from torchvision.ops import SqueezeExcitation

        stem, *blocks = mobilenet_v3_large(num_classes=1).features[: _STAGE_ENDS[-1] + 1]
        for number, block in enumerate(blocks, 1):
            stride = 8 if number <= _STAGE_ENDS[1] else 16
            for position, layer in enumerate(block.block):
                if isinstance(layer, SqueezeExcitation):
                    block.block[position] = _LocalSqueezeExcitation(layer, stride)
                else:
                    block.block[position] = _FoldedConv(layer)
        self.stem, self.blocks = _FoldedConv(stem), nn.ModuleList(blocks)

    def load(self, tensors: Mapping[str, Tensor]) -> None:
        """From timm's file."""
        self.stem.load(tensors, "conv_stem", "bn1")
        for name, block in zip(_TIMM_BLOCKS, self.blocks, strict=True):
            prefix = f"blocks.{name}"
            layers = iter(_TIMM_FIRST_LAYERS if block is self.blocks[0] else _TIMM_LAYERS)
            for layer in block.modules():
                if isinstance(layer, _LocalSqueezeExcitation):
                    layer.load(tensors, f"{prefix}.se")
                elif isinstance(layer, _FoldedConv):
                    layer.load(tensors, *(f"{prefix}.{each}" for each in next(layers)))

    def freeze_first_stage(self) -> None:
        """Once pretrained, it finds edges and colours. Training it further would be slow."""
        self.stem.requires_grad_(False)
        self.blocks[: _STAGE_ENDS[0]].requires_grad_(False)

    def forward(self, images: Tensor) -> list[Tensor]:
        x, features = self.stem(imagenet_normalise(images)), []
        for number, block in enumerate(self.blocks, 1):
            x = block(x)
            if number in _STAGE_ENDS:
                features.append(x)
        return features
