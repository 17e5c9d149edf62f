"""Pixel masks of organs and lesions, as training and model files exchange them.

A model's masks are batch × (1 + classes) × height / `MASK_STRIDE` × width / `MASK_STRIDE`. Each
value is the share of its cell that is covered: by any organ in the first channel, and in the others
by lesions of that class. An organ's area includes its lesions.
"""

import zlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

MASK_STRIDE = 4

ORGAN_PLANE, LESION_PLANE = 0, 1
"""The two planes of a training mask."""
UNKNOWN = 255
"""In a training mask: a pixel in an ignore region, or in a box that has no outline."""

ORGAN_EDGE = 255
"""In an overlay, whose other pixels are 0 or a lesion's class plus 1."""


@dataclass(frozen=True)
class PackedMasks:
    """One photo's masks as they are sent and stored: a byte for each value, deflated."""

    shape: tuple[int, ...]
    content: bytes

    @classmethod
    def of(cls, levels: NDArray[np.uint8]) -> "PackedMasks":
        return cls(levels.shape, zlib.compress(levels.tobytes()))

    @classmethod
    def of_shares(cls, masks: NDArray[np.float32]) -> "PackedMasks":
        return cls.of(np.rint(255 * masks.clip(0, 1)).astype(np.uint8))

    def levels(self) -> NDArray[np.uint8]:
        return np.frombuffer(zlib.decompress(self.content), np.uint8).reshape(self.shape)

    def shares(self) -> NDArray[np.float32]:
        return np.divide(self.levels(), 255, dtype=np.float32)
