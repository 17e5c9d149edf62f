"""What the three share. torchvision's own resizing, thresholds and last NMS are passed over."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence

import torch
from torch import Tensor, nn
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.image_list import ImageList
from torchvision.ops import FeaturePyramidNetwork

from workbench.api.model import DetectionModel, Detections, Targets
from workbench.domain.recipe import Switches
from workbench.imaging.letterbox import PADDING
from workbench.nn.resnet import ResNet

LEVELS = ("0", "1", "2")
"""The names of the maps at strides 8, 16 and 32. A coarser one would not divide every image."""
_ANCHOR_SIZES = ((16, 24, 34), (48, 68, 96), (136, 192, 272))
"""In pixels, and not in shares of the image, since a crop must teach what holds for the photo."""

Labels = list[dict[str, Tensor]]


def anchor_generator() -> AnchorGenerator:
    return AnchorGenerator(_ANCHOR_SIZES, ((0.5, 1.0, 2.0),) * len(LEVELS))


class Pyramid(nn.Module):
    """A feature pyramid on a backbone's maps, as torchvision's detectors take one."""

    out_channels = 256

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        self.fpn = FeaturePyramidNetwork(list(widths), self.out_channels)

    def forward(self, maps: Sequence[Tensor]) -> list[Tensor]:
        return list(self.fpn(dict(zip(LEVELS, maps, strict=True))).values())


class Baseline(DetectionModel):
    first_label = 1
    """That of class 0. Most of torchvision's detectors keep 0 for the background."""

    def __init__(self, switches: Switches) -> None:
        super().__init__()
        self.resnet = ResNet(str(switches.get("backbone", "resnet18")))

    @abstractmethod
    def losses(self, images: ImageList, maps: list[Tensor], labels: Labels) -> dict[str, Tensor]:
        """torchvision's own."""

    @abstractmethod
    def candidates(self, images: ImageList, maps: list[Tensor]) -> list[Detections]:
        """Before any threshold."""

    def training_loss(self, images: Tensor, targets: Targets) -> Tensor:
        labels = [
            {"boxes": boxes, "labels": classes + self.first_label}
            for boxes, classes in targets.unpadded()
        ]
        maps = self.resnet(_without_ignored(images, targets))
        return torch.stack(list(self.losses(_listed(images), maps, labels).values())).sum()

    def detections(self, images: Tensor) -> list[Detections]:
        return self.candidates(_listed(images), self.resnet(images))

    def start_from(self, source: str, tensors: Mapping[str, Tensor]) -> None:
        self.resnet.load(tensors)

    def mark_pretrained(self, source: str) -> None:
        self.resnet.freeze_first_stage()

    def pretrained(self) -> Iterable[nn.Parameter]:
        return self.resnet.parameters()


def full_precision(like: Tensor) -> torch.autocast:
    """In half precision, a corner would be off by pixels."""
    return torch.autocast(like.device.type, enabled=False)


def _listed(images: Tensor) -> ImageList:
    return ImageList(images, [(images.shape[2], images.shape[3]) for _ in images.unbind()])


def _without_ignored(images: Tensor, targets: Targets) -> Tensor:
    """torchvision knows no ignore regions, so they are painted over, but for the boxes in them."""

    def covered(boxes: Tensor) -> Tensor:
        x, y = (torch.arange(length, device=boxes.device) for length in images.shape[:1:-1])
        across = (boxes[..., :1] <= x) & (x < boxes[..., 2:3])
        down = (boxes[..., 1:2] <= y) & (y < boxes[..., 3:])
        return down.float().transpose(1, 2) @ across.float() > 0

    hidden = covered(targets.ignored) & ~covered(targets.boxes * targets.real[..., None])
    return images.masked_fill(hidden[:, None], PADDING / 255)
