"""Vine leaves with lesions, drawn by code, so that the product can be tried without photos."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from workbench.domain.boxes import Boxes, Floats, intersections
from workbench.imaging.decode import Pixels

CLASSES = ("black rot", "downy mildew", "powdery mildew")

Field = NDArray[np.float32]
"""One value for each pixel."""

_HEALTHY_SHARE = 1 / 8
_LOBES = np.array([-2.0, -0.98, 0.0, 0.98, 2.0])
"""The directions of the five main veins, in radians from the leaf's tip."""
_SURROUNDINGS = np.array(
    [(18, 36, 18), (32, 58, 28), (52, 80, 38), (84, 108, 58), (70, 54, 40), (112, 90, 66)]
)
_SUBPIXEL_BITS = 4


def draw_leaf(rng: np.random.Generator, size: tuple[int, int] = (640, 480)) -> tuple[Pixels, Boxes]:
    """A picture of `size` (width, height), and the boxes of its lesions, if it has any."""
    picture = _background(rng, size)
    outline, veins, stalk = _shape(rng, size)
    blade = np.zeros(picture.shape[:2], np.uint8)
    cv2.fillPoly(blade, [_fixed(outline)], 255, cv2.LINE_AA, _SUBPIXEL_BITS)
    tissue = _tissue(rng, size, outline, veins)
    boxes = _add_lesions(rng, tissue, blade)

    picture = cv2.multiply(picture, _shadow(rng, blade), scale=1 / 255)
    _stroke(picture, [stalk], rng.uniform((120, 95, 55), (160, 150, 80)), min(size) / 70)
    cover = blade.astype(np.float32) / 255
    picture = cv2.blendLinear(tissue, picture, cover, 1 - cover)
    light = _clouds(rng, size, 3, 14) + _clouds(rng, size, 200, 4) + rng.uniform(118, 142)
    picture = cv2.multiply(picture, _grey(light), scale=1 / 128)
    return np.asarray(picture, np.uint8), boxes


def _background(rng: np.random.Generator, size: tuple[int, int]) -> cv2.typing.MatLike:
    """Canopy and soil, out of focus; drawn at a quarter of the size, as it has no detail."""
    small = max(size[0] // 4, 1), max(size[1] // 4, 1)
    mix = rng.dirichlet(np.ones(len(_SURROUNDINGS)))
    picture = np.full((small[1], small[0], 3), mix @ _SURROUNDINGS, np.uint8)
    for colour in rng.choice(_SURROUNDINGS, 60, p=mix) * rng.uniform(0.7, 1.3, (60, 1)):
        axes = rng.uniform(0.08, 0.4, 2) * min(small)
        patch = rng.uniform(0, small).tolist(), axes.tolist(), rng.uniform(0, 180)
        cv2.ellipse(picture, patch, colour.tolist(), -1)
    return cv2.resize(cv2.GaussianBlur(picture, (0, 0), rng.uniform(1.5, 3)), size)


def _shape(rng: np.random.Generator, size: tuple[int, int]) -> tuple[Floats, list[Floats], Floats]:
    """The outline, the veins (the five main ones first) and the stalk, as points of the picture.

    They are built as complex numbers, with the stalk's end at 0 and the leaf's tip near 1.
    """
    lobes = _LOBES + rng.normal(0, 0.05, 5)
    lengths = np.array([0.68, 0.9, 1.0, 0.9, 0.68]) * rng.uniform(0.93, 1.07, 5)
    angles = np.linspace(-np.pi, np.pi, 720)
    corners = [-np.pi, -2.95, -2.6, *lobes, 2.6, 2.95, np.pi]
    reach = np.interp(angles, corners, [0.04, 0.42, 0.58, *lengths, 0.58, 0.42, 0.04])
    to_lobe = np.abs(angles[:, None] - lobes).min(axis=1)
    reach *= 1 - 0.36 * np.minimum(to_lobe, 0.5)
    for sinus in (lobes[1:] + lobes[:-1]) / 2:
        reach *= 1 - rng.uniform(0.12, 0.3) * np.exp(-(((angles - sinus) / 0.07) ** 2))
    teeth = to_lobe * rng.uniform(7.5, 10) + 0.15 * np.sin(5 * angles + rng.uniform(0, 6))
    reach *= 0.96 + 0.15 * np.abs(teeth % 1 - 0.5)
    outline = reach * np.exp(1j * angles)

    along = np.linspace(0, 1, 10)
    tips = np.interp(lobes, angles, reach) * np.exp(1j * lobes)
    mains = [0.97 * tip * (along + 1j * rng.normal(0, 0.06) * along * (1 - along)) for tip in tips]
    branches = [
        main[knot] + main[-1] * (0.4 - 0.035 * knot) * along * np.exp(1j * turn * (1 - along / 4))
        for main in mains
        for knot in (2, 4, 5, 7)
        for turn in rng.normal((-0.8, 0.8), 0.07)
    ]
    stalk = -0.85 * along * np.exp(1j * rng.normal(0, 0.25) * along)

    pose = min(size) * rng.uniform(0.53, 0.66) * np.exp(1j * rng.uniform(0, 2 * np.pi))
    centre = complex(*(size * rng.uniform((0.42, 0.47), (0.58, 0.53))))
    breadth = rng.uniform(0.92, 1.1)

    def placed(points: NDArray[np.complex128]) -> Floats:
        moved = centre + pose * (points.real - 0.2 + 1j * breadth * points.imag)
        return np.column_stack([moved.real, moved.imag])

    return placed(outline), [placed(vein) for vein in mains + branches], placed(stalk)


def _tissue(
    rng: np.random.Generator, size: tuple[int, int], outline: Floats, veins: list[Floats]
) -> Pixels:
    """The leaf's green with its veins, over the whole picture."""
    green = rng.uniform(112, 148) * rng.uniform((0.48, 1, 0.28), (0.74, 1, 0.44))
    mottle = _clouds(rng, size, 6, 0.06) + _clouds(rng, size, 50, 0.025) + 1
    tissue = cv2.merge([cv2.convertScaleAbs(mottle, alpha=level) for level in green])
    unit = min(size) / 480
    _stroke(tissue, veins[:5], green * 0.86, 8 * unit)
    _stroke(tissue, veins[5:], green + np.array([30, 26, 18]), unit)
    pale = green + np.array([66, 54, 44])
    for length, width in ((10, 1), (8, 2), (4, 3)):
        _stroke(tissue, [vein[:length] for vein in veins[:5]], pale, width * unit)
    _stroke(tissue, [outline], green + np.array([34, 24, 8]), 3 * unit)
    return np.asarray(cv2.GaussianBlur(tissue, (3, 3), 0), np.uint8)


def _add_lesions(rng: np.random.Generator, tissue: Pixels, blade: Pixels) -> Boxes:
    """Paint up to five lesions that lie wholly on the blade, clear of each other."""
    count = 0 if rng.random() < _HEALTHY_SHARE else rng.integers(1, 6)
    height, width = blade.shape
    squares: list[tuple[int, int, int, int]] = []
    boxes, classes = [], []
    for _ in range(200):
        if len(squares) == count:
            break
        side = max(4, round(min(width, height) * rng.uniform(0.12, 0.24)))
        x, y = rng.integers(0, (width - side, height - side)).tolist()
        square = x, y, x + side, y + side
        crowded = intersections(np.array([square]), np.reshape(squares, (-1, 4))).any()
        if crowded or blade[y : y + side, x : x + side].mean() < 253:
            continue
        classes.append(int(rng.integers(len(CLASSES))))
        rows, columns = np.nonzero(_lesion(rng, tissue[y : y + side, x : x + side], classes[-1]))
        boxes.append((x + columns.min(), y + rows.min(), x + columns.max() + 1, y + rows.max() + 1))
        squares.append(square)
    return Boxes.of(boxes, classes)


def _lesion(rng: np.random.Generator, patch: Pixels, kind: int) -> NDArray[np.bool_]:
    """Paint a lesion of class `kind` on a square patch, and say which pixels show it."""
    side = len(patch)
    steps = np.linspace(-1, 1, side)
    plane = (steps + 1j * steps[:, None]) * np.exp(1j * rng.uniform(0, np.pi))
    ragged = np.abs(_clouds(rng, (side, side), 6, (0.06, 0.13, 0.16)[kind]))
    depth = 1 - np.hypot(plane.real, plane.imag * rng.uniform(1, 1.35)) - ragged
    grain = _clouds(rng, (side, side), side // 2, 1)
    layers: list[tuple[tuple[int, int, int], Floats]]
    if CLASSES[kind] == "black rot":  # A tan spot with a dark rim and black fruiting bodies.
        layers = [
            ((66, 36, 24), depth * 14),
            ((172, 112, 66), (depth - 0.16) * 7),
            ((196, 150, 100), (depth - 0.45) * 2),
            ((36, 24, 20), (grain - 1.0) * 3 * (depth > 0.28)),
        ]
    elif CLASSES[kind] == "downy mildew":  # A yellow oil spot that browns from its middle.
        layers = [
            ((214, 198, 70), np.minimum(depth * 6, 0.88)),
            ((176, 126, 48), (depth - rng.uniform(0.4, 0.7) + 0.07 * grain) * 1.8),
        ]
    else:  # A grey-white dust through which the leaf still shows.
        layers = [((226, 230, 222), np.minimum(depth * 5, 0.72) * (1 + 0.2 * grain.clip(-2, 2)))]
    for colour, strength in layers:
        cover = strength.clip(0, 1)[..., None]
        patch[:] = patch * (1 - cover) + (colour + rng.uniform(-10, 10, 3)) * cover
    return layers[0][1] > 0.1


def _shadow(rng: np.random.Generator, blade: Pixels) -> cv2.typing.MatLike:
    """The light that the leaf lets through to the background, from 0 to 255."""
    spread = max(1, min(blade.shape) // 16)
    shift = np.column_stack([np.eye(2), rng.uniform(-0.5, 0.5, 2) * spread])
    cast = cv2.blur(cv2.warpAffine(blade, shift, blade.shape[::-1]), (spread, spread))
    return cv2.cvtColor(255 - cast // 2, cv2.COLOR_GRAY2RGB)


def _clouds(rng: np.random.Generator, size: tuple[int, int], cells: int, spread: float) -> Field:
    """Smooth noise around 0 that changes about `cells` times across the picture."""
    coarse = rng.standard_normal((cells, cells), np.float32) * spread
    return np.asarray(cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC), np.float32)


def _grey(levels: Field) -> cv2.typing.MatLike:
    return cv2.cvtColor(cv2.convertScaleAbs(levels), cv2.COLOR_GRAY2RGB)


def _stroke(
    picture: cv2.typing.MatLike, lines: Sequence[Floats], colour: ArrayLike, width: float
) -> None:
    points, ink = [_fixed(line) for line in lines], np.asarray(colour).tolist()
    cv2.polylines(picture, points, False, ink, max(1, round(width)), cv2.LINE_AA, _SUBPIXEL_BITS)


def _fixed(points: Floats) -> NDArray[np.int32]:
    """Points in the fixed-point form in which OpenCV draws between pixels."""
    return np.asarray(np.rint(points * 2**_SUBPIXEL_BITS), np.int32)
