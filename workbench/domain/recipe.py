"""Every setting of one training."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from workbench.domain.detections import ClassPairs
from workbench.domain.errors import UserError
from workbench.domain.i18n import tr

Switches = Mapping[str, bool | int | str]
"""Which parts of a detector are built, by the names that its plugin declares."""


@dataclass(frozen=True)
class Augmentation:
    """How a training photo is augmented each time it is sampled. The defaults change nothing."""

    flip: float = 0.0
    """Chance of a left-right mirror."""
    flip_vertical: float = 0.0
    rotation: float = 0.0
    """Degrees either way."""
    scale: float = 0.0
    """The photo grows or shrinks by a factor of up to 1 + scale."""
    shear: float = 0.0
    """Degrees either way."""
    crop: float = 0.0
    """The largest share of each edge that is cut away."""
    pad: float = 0.0
    """The largest share of each edge that is added as a border."""
    blur: float = 0.0
    """Chance of a Gaussian blur."""
    noise: float = 0.0
    """Chance of Gaussian noise."""
    hue: float = 0.0
    """Share of the colour circle, either way."""
    saturation: float = 0.0
    brightness: float = 0.0
    mosaic: float = 0.0
    """Chance that four photos share one image."""
    mixup: float = 0.0
    """Chance that a second image is blended in."""
    multi_scale: float = 0.0
    """Each batch's size differs from the recipe's by up to this share."""


DEFAULT_AUGMENTATION = Augmentation(flip=0.5, scale=0.4, hue=0.01, saturation=0.4, brightness=0.3)
"""The hue barely moves, since colour is a symptom."""


@dataclass(frozen=True)
class Recipe:
    detector: str
    switches: Switches = field(default_factory=dict)
    size: int = 416
    """The photo's longer edge as the network sees it; a multiple of 32."""
    tile: int | None = None
    """A photo that is larger than this at that size is looked at in overlapping tiles."""
    window: int | None = None
    """Training looks at a square of this size, anywhere in the photo, and not at all of it."""
    reuse: float = 10.0
    """For a frozen backbone: how often each part of an augmented image is learned from."""
    overview_share: float = 0.5
    """For a model with two views: the share of the steps that learn from the overview."""
    epochs: int = 300
    minutes: float | None = None
    """Wall time. The schedule ends with the epochs or the minutes, whichever run out first."""
    batch: int = 8
    optimizer: Literal["adamw", "sgd", "muon"] = "adamw"
    """Muon takes the new layers' larger matrices, and leaves the rest to AdamW."""
    learning_rate: float = 0.001
    warmup: float = 0.03
    """Share of the run in which the rate climbs to `learning_rate`."""
    frozen: float = 0.0
    """Share of the run in which pretrained layers stay as they came."""
    pretrained_rate: float = 1.0
    """Their rate after that, as a multiple of the others'."""
    final_rate: float = 0.01
    """Where the cosine ends, as a share of `learning_rate`."""
    momentum: float = 0.937
    weight_decay: float = 0.0005
    ema: float = 0.9998
    """The most of the averaged weights that a step keeps. Short runs stay far below it."""
    nms_iou: float = 0.7
    competing: ClassPairs = ()
    """The classes that exclude each other, by their positions in the run's snapshot."""
    class_thresholds: bool = False
    """Whether each class gets a threshold of its own."""
    augmentation: Augmentation = Augmentation()
    mixing_ends: float = 1.0
    """Share of the run after which mosaic and mixup are off."""
    balance: bool = False
    """Whether photos of rare classes are sampled more often."""
    organs: tuple[int, ...] = ()
    lesions: tuple[int, ...] = ()
    """The classes whose outlines are learned, for severity. There are some of both, or none."""
    paste: float = 0.0
    """With those, the chance that organs are cut out and pasted on clutter; twice in overviews."""
    seed: int = 0
    muon_rank: int | None = None
    """Muon leaves matrices of a higher rank to AdamW, as its cost grows with the rank's square."""

    def __post_init__(self) -> None:
        for length in (self.size, self.tile, self.window):
            if length is not None and (length % 32 or not 32 <= length <= 4096):
                raise UserError(
                    tr(
                        "A size of {size} is not possible; give a multiple of 32 up to 4096.",
                        size=length,
                    )
                )
        if min(self.epochs, self.batch) < 1 or not self.learning_rate > 0:
            raise UserError(
                tr("The epochs, the batch and the learning rate must be above 0; raise them.")
            )
        if self.minutes is not None and not 0 < self.minutes < math.inf:
            raise UserError(tr("The minutes must be a number above 0; try 10."))
        if not 0 <= self.seed < 2**31:
            raise UserError(tr("The seed must be from 0 to 2,147,483,647; try 1."))
