"""ImageNet ResNets as backbones. With torchvision's names, timm's files load as they are."""

from collections.abc import Mapping
from functools import cache

import torch
from torch import Tensor, nn

from workbench.nn.network import Backbone

# Blocks in each stage, and how much wider than its inside a block's output is.
_SHAPES = {"resnet18": ((2, 2, 2, 2), 1), "resnet50": ((3, 4, 6, 3), 4)}
_MEAN, _SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


@cache
def _statistics(device: torch.device) -> tuple[Tensor, ...]:
    with torch.inference_mode(False):
        return tuple(torch.tensor(each, device=device)[:, None, None] for each in (_MEAN, _SPREAD))


def standardised(images: Tensor) -> Tensor:
    """As networks that were trained on ImageNet expect them."""
    mean, spread = _statistics(images.device)
    return (images - mean.to(images.dtype)) / spread.to(images.dtype)


class Block(nn.Module):
    def __init__(self, inputs: int, width: int, expansion: int, stride: int) -> None:
        super().__init__()
        outputs = width * expansion
        plain = [(inputs, width, 3, stride), (width, width, 3, 1)]
        narrowed = [(inputs, width, 1, 1), (width, width, 3, stride), (width, outputs, 1, 1)]
        layers = plain if expansion == 1 else narrowed
        for n, (a, b, kernel, step) in enumerate(layers, 1):
            self.add_module(f"conv{n}", nn.Conv2d(a, b, kernel, step, kernel // 2, bias=False))
            self.add_module(f"bn{n}", nn.BatchNorm2d(b))
        self.depth = len(layers)
        self.downsample = nn.Sequential()
        if inputs != outputs:
            self.downsample.extend(
                [nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs)]
            )

    def forward(self, x: Tensor) -> Tensor:
        y = x
        for n in range(1, self.depth + 1):
            y = getattr(self, f"bn{n}")(getattr(self, f"conv{n}")(y.relu_() if n > 1 else y))
        result: Tensor = (y + self.downsample(x)).relu_()
        return result


class ResNet(Backbone):
    """Once pretrained, its first stage finds edges and colours. Learning on would be slow."""

    def __init__(self, kind: str, stages: int = 4) -> None:
        super().__init__()
        repeats, expansion = _SHAPES[kind]
        self.conv1, self.bn1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64)
        self.pool = nn.MaxPool2d(3, 2, 1)
        self.all_widths = [64 * 2**n * expansion for n in range(stages)]
        for n, inputs in enumerate([64, *self.all_widths[:-1]]):
            first = Block(inputs, 64 * 2**n, expansion, 2 if n else 1)
            rest = (
                Block(self.all_widths[n], 64 * 2**n, expansion, 1) for _ in range(repeats[n] - 1)
            )
            self.add_module(f"layer{n + 1}", nn.Sequential(first, *rest))
        self.widths = tuple(self.all_widths[1:])

    def load(self, tensors: Mapping[str, Tensor]) -> None:
        self.load_state_dict({name: tensors[name] for name in self.state_dict()})
        self.freeze_first_stage()

    def freeze_first_stage(self) -> None:
        for part in (self.conv1, self.bn1, self.stage(0)):
            part.requires_grad_(False)

    def stage(self, position: int) -> nn.Module:
        return self.get_submodule(f"layer{position + 1}")

    def early(self, images: Tensor) -> Tensor:
        """Up to stride 4."""
        x: Tensor = self.stage(0)(self.pool(self.bn1(self.conv1(standardised(images)))).relu_())
        return x

    def forward(self, images: Tensor) -> list[Tensor]:
        features = [self.early(images)]
        for position in range(1, len(self.all_widths)):
            features.append(self.stage(position)(features[-1]))
        return features[1:]
