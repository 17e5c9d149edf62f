"""torchvision's ResNets as backbones. timm's files have the same tensor names."""

from collections.abc import Mapping
from functools import cache

import torch
from torch import Tensor, nn

from workbench.nn.network import Backbone

_MEAN, _STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


@cache
def _statistics(device: torch.device) -> tuple[Tensor, ...]:
    with torch.inference_mode(False):
        return tuple(torch.tensor(each, device=device)[:, None, None] for each in (_MEAN, _STD))


def imagenet_normalise(images: Tensor) -> Tensor:
    """As networks that were trained on ImageNet expect them."""
    mean, std = _statistics(images.device)
    return (images - mean.to(images.dtype)) / std.to(images.dtype)


class ResNet(Backbone):
    """The stem and the first `stages` stages of the torchvision model of this `name`."""

    def __init__(self, name: str, stages: int = 4) -> None:
        super().__init__()
        # The import takes over a second, which a detector without a ResNet need not wait for.
        from torchvision.models import get_model

        whole = get_model(name, num_classes=1)
        self.conv1, self.bn1, self.pool = whole.conv1, whole.bn1, whole.maxpool
        for number in range(1, stages + 1):
            self.add_module(f"layer{number}", whole.get_submodule(f"layer{number}"))
        self.all_widths = [64 * 2**n * whole.layer1[0].expansion for n in range(stages)]
        self.widths = tuple(self.all_widths[1:])

    def load(self, tensors: Mapping[str, Tensor]) -> None:
        self.load_state_dict({name: tensors[name] for name in self.state_dict()})
        self.freeze_first_stage()

    def freeze_first_stage(self) -> None:
        """Once pretrained, it finds edges and colours. Training it further would be slow."""
        for module in (self.conv1, self.bn1, self.stage(0)):
            module.requires_grad_(False)

    def stage(self, position: int) -> nn.Module:
        return self.get_submodule(f"layer{position + 1}")

    def stride4_features(self, images: Tensor) -> Tensor:
        """The stem and the first stage. Pooling before the ReLU gives the same for less work."""
        stem = self.pool(self.bn1(self.conv1(imagenet_normalise(images)))).relu_()
        x: Tensor = self.stage(0)(stem)
        return x

    def forward(self, images: Tensor) -> list[Tensor]:
        features = [self.stride4_features(images)]
        for position in range(1, len(self.all_widths)):
            features.append(self.stage(position)(features[-1]))
        return features[1:]
