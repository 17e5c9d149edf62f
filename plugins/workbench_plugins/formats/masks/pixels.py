"""Decodes a picture as a mask, if it is one."""

from collections import Counter
from dataclasses import dataclass
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from workbench.api.label_files import BadLabels, LabelFile
from workbench.domain.i18n import tr
from workbench.imaging.decode import UnreadablePhoto, open_photo

GREY = 0x010101
"""A colour is 0xRRGGBB, so this times a value is its grey."""
BLACK, WHITE = 0, 0xFFFFFF
_FEW_COLOURS = 16
_SAMPLES_ACROSS = 256
_WIDEST_EDGE, _WIDEST_JPEG_EDGE = 9, 33
_MAX_TEXTURE = 0.002


@dataclass(frozen=True, eq=False)
class Mask:
    """Upright, and run-length encoded so that a whole set fits in memory."""

    size: tuple[int, int]
    colours: NDArray[np.int64]
    """Those that occur."""
    runs: NDArray[np.int32]
    """Each run's position in `colours`."""
    lengths: NDArray[np.int32]
    pixels: Counter[int]
    """How many have each colour."""
    flat_pixels: Counter[int]
    """Of those, how many have it all round them too, as no blend along an edge has."""
    border: Counter[int]
    palette: dict[int, int]
    """Each colour's index, in a picture that has a palette."""
    is_lossy: bool

    def where(self, wanted: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """The pixels of some of the `colours`."""
        return np.repeat(wanted[self.runs], self.lengths).reshape(self.size[::-1])


def read(file: LabelFile) -> Mask | None:
    """None for a photo or the like."""
    import cv2

    try:
        with open_photo(BytesIO(file.content), str(file.name)) as opened:
            is_lossy = opened.format in ("JPEG", "MPO")
            codes, palette = _colours(ImageOps.exif_transpose(opened))
    except UnreadablePhoto as error:
        problem = tr("The mask is damaged, cut short or too large.")
        raise BadLabels(problem, cause="unreadable-mask") from error
    exact, around = codes.astype(np.float32), np.ones((3, 3), np.uint8)
    flat = np.asarray(cv2.erode(exact, around) == cv2.dilate(exact, around))
    step = max(codes.shape) // _SAMPLES_ACROSS + 1
    if len(np.unique(codes[::step, ::step])) > _FEW_COLOURS:
        # Colours that vary along the edges are anti-aliasing, but over an area they are texture.
        widest = max(_WIDEST_JPEG_EDGE if is_lossy else _WIDEST_EDGE, max(codes.shape) // 100)
        texture = cv2.erode((~flat).view(np.uint8), np.ones((widest, widest), np.uint8))
        if flat.mean() < 0.25 or texture.mean() > _MAX_TEXTURE:
            return None
    row = codes.ravel()
    starts = np.flatnonzero(np.r_[True, row[1:] != row[:-1]])
    lengths = np.diff(starts, append=len(row))
    colours, runs = np.unique(row[starts], return_inverse=True)

    def count(in_each_run: NDArray[Any]) -> Counter[int]:
        totals = np.bincount(runs, in_each_run).astype(int)
        return Counter(dict(zip(colours.tolist(), totals.tolist(), strict=True)))

    return Mask(
        size=(codes.shape[1], codes.shape[0]),
        colours=colours.astype(np.int64),
        runs=runs.astype(np.int32),
        lengths=lengths.astype(np.int32),
        pixels=count(lengths),
        flat_pixels=count(np.add.reduceat(flat.ravel(), starts, dtype=np.int32)),
        border=Counter(np.concatenate([*codes[[0, -1]], *codes[:, [0, -1]].T]).tolist()),
        palette=palette,
        is_lossy=is_lossy,
    )


def _colours(image: Image.Image) -> tuple[NDArray[Any], dict[int, int]]:
    """Each pixel's colour on a black ground, and the palette."""
    if image.mode.startswith(("I", "F")):
        values = np.nan_to_num(np.asarray(image)).clip(0, 65535).astype(np.uint32)
        return (values >> 8 if values.max() > 255 else values) * GREY, {}
    rgba = np.array(image.convert("RGBA"))
    alpha = rgba[..., 3:]
    if alpha.min() < 255:
        on_black = (rgba[..., :3] * alpha.astype(np.uint16) // 255).astype(np.uint8)
        rgba[..., :3] = on_black if on_black.any() else alpha  # Else the paint itself is black.
    codes = rgba.view(">u4")[..., 0] >> 8
    if image.mode != "P":
        return codes, {}
    indices, table = np.asarray(image), np.zeros(256, np.uint32)
    table[indices] = codes
    used = np.flatnonzero(image.histogram())
    palette = dict(zip(table[used].tolist(), used.tolist(), strict=True))
    if len(palette) == 1 < len(used):  # Its writer has left the palette blank.
        return indices.astype(np.uint32) * GREY, {}
    return codes, palette
