"""The input of one training step, on the device."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from workbench.api.model import Targets
from workbench.dataset.warp import Sample
from workbench.domain.boxes import Boxes
from workbench.imaging.decode import Pixels
from workbench.worker.hardware import Hardware


@dataclass(frozen=True)
class Batch:
    inputs: Tensor | list[Tensor]
    """Batch × height × width × RGB in bytes, or a frozen backbone's features."""
    targets: Targets

    def __len__(self) -> int:
        return len(self.targets.boxes)

    def __getitem__(self, rows: slice) -> "Batch":  # not translated
        targets = self.targets.rows(rows)
        if isinstance(self.inputs, Tensor):
            return Batch(self.inputs[rows], targets)
        return Batch([each[rows] for each in self.inputs], targets)


def collate(samples: Sequence[Sample], hardware: Hardware) -> Batch:
    pixels = hardware.tensor(np.stack([sample.pixels for sample in samples]))
    boxes, masks = [sample.boxes for sample in samples], [sample.masks for sample in samples]
    return Batch(pixels, stack_targets(boxes, masks, hardware))


def stack_targets(
    labels: Sequence[Boxes], masks: Sequence[Pixels | None], hardware: Hardware
) -> Targets:
    boxes, classes, real = _pad([each.objects for each in labels])
    ignored, _, _ = _pad([each[each.ignore] for each in labels])
    targets = Targets(*(hardware.tensor(each) for each in (boxes, classes, real, ignored)))
    if present := [each for each in masks if each is not None]:
        return targets._replace(masks=hardware.tensor(np.stack(present)).movedim(3, 1))
    return targets


def _pad(
    labels: Sequence[Boxes],
) -> tuple[NDArray[np.float32], NDArray[np.int64], NDArray[np.bool_]]:
    counts = np.array([len(each) for each in labels])
    real = np.arange(max(counts.max(), 1)) < counts[:, None]
    corners, classes = np.zeros((*real.shape, 4), np.float32), np.zeros(real.shape, np.int64)
    joined = Boxes.joined(labels)
    corners[real], classes[real] = joined.xyxy, joined.classes
    return corners, classes, real
