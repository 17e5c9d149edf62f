"""Vine leaves with lesions, drawn by code, so that the product can be tried without photos."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from workbench.domain.boxes import Boxes, Floats, intersections
from workbench.imaging.decode import Pixels
from workbench.imaging.masks import outline_of

CLASSES = ("black rot", "downy mildew", "powdery mildew")
LEAF = len(CLASSES)
"""The class of the leaf itself."""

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
    """An image of `size` (width, height), and its outlined lesions, if any, and last its leaf."""
    image = _background(rng, size)
    outline, veins, stalk = _shape(rng, size)
    blade = np.zeros(image.shape[:2], np.uint8)
    cv2.fillPoly(blade, [_fixed_point(outline)], 255, cv2.LINE_AA, _SUBPIXEL_BITS)
    tissue = _tissue(rng, size, outline, veins)
    boxes = Boxes.joined([*_add_lesions(rng, tissue, blade), _outlined(blade > 127, LEAF)])

    image = cv2.multiply(image, _shadow(rng, blade), scale=1 / 255)
    _stroke(image, [stalk], rng.uniform((120, 95, 55), (160, 150, 80)), min(size) / 70)
    cover = blade.astype(np.float32) / 255
    image = cv2.blendLinear(tissue, image, cover, 1 - cover)
    light = (
        _smooth_noise(rng, size, 3, 14) + _smooth_noise(rng, size, 200, 4) + rng.uniform(118, 142)
    )
    image = cv2.multiply(image, _grey(light), scale=1 / 128)
    return np.asarray(image, np.uint8), boxes


def _background(rng: np.random.Generator, size: tuple[int, int]) -> cv2.typing.MatLike:
    """Canopy and soil, out of focus; drawn at a quarter of the size, as it has no detail."""
    small = max(size[0] // 4, 1), max(size[1] // 4, 1)
    mix = rng.dirichlet(np.ones(len(_SURROUNDINGS)))
    image = np.full((small[1], small[0], 3), mix @ _SURROUNDINGS, np.uint8)
    for colour in rng.choice(_SURROUNDINGS, 60, p=mix) * rng.uniform(0.7, 1.3, (60, 1)):
        axes = rng.uniform(0.08, 0.4, 2) * min(small)
        patch = rng.uniform(0, small).tolist(), axes.tolist(), rng.uniform(0, 180)
        cv2.ellipse(image, patch, colour.tolist(), -1)
    return cv2.resize(cv2.GaussianBlur(image, (0, 0), rng.uniform(1.5, 3)), size)


def _shape(rng: np.random.Generator, size: tuple[int, int]) -> tuple[Floats, list[Floats], Floats]:
    """The outline, the veins (the five main ones first) and the stalk, as points of the image.

    They are built as complex numbers, with the stalk's end at 0 and the leaf's tip near 1.
    """
    lobes = _LOBES + rng.normal(0, 0.05, 5)
    lengths = np.array([0.68, 0.9, 1.0, 0.9, 0.68]) * rng.uniform(0.93, 1.07, 5)
    angles = np.linspace(-np.pi, np.pi, 720)
    corners = [-np.pi, -2.95, -2.6, *lobes, 2.6, 2.95, np.pi]
    radius = np.interp(angles, corners, [0.04, 0.42, 0.58, *lengths, 0.58, 0.42, 0.04])
    to_lobe = np.abs(angles[:, None] - lobes).min(axis=1)
    radius *= 1 - 0.36 * np.minimum(to_lobe, 0.5)
    for sinus in (lobes[1:] + lobes[:-1]) / 2:
        radius *= 1 - rng.uniform(0.12, 0.3) * np.exp(-(((angles - sinus) / 0.07) ** 2))
    teeth = to_lobe * rng.uniform(7.5, 10) + 0.15 * np.sin(5 * angles + rng.uniform(0, 6))
    radius *= 0.96 + 0.15 * np.abs(teeth % 1 - 0.5)
    outline = radius * np.exp(1j * angles)

    along = np.linspace(0, 1, 10)
    tips = np.interp(lobes, angles, radius) * np.exp(1j * lobes)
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

    def to_pixels(points: NDArray[np.complex128]) -> Floats:
        moved = centre + pose * (points.real - 0.2 + 1j * breadth * points.imag)
        return np.column_stack([moved.real, moved.imag])

    return to_pixels(outline), [to_pixels(vein) for vein in mains + branches], to_pixels(stalk)


def _tissue(
    rng: np.random.Generator, size: tuple[int, int], outline: Floats, veins: list[Floats]
) -> Pixels:
    """The leaf's green with its veins, over the whole image."""
    green = rng.uniform(112, 148) * rng.uniform((0.48, 1, 0.28), (0.74, 1, 0.44))
    mottle = _smooth_noise(rng, size, 6, 0.06) + _smooth_noise(rng, size, 50, 0.025) + 1
    tissue = cv2.merge([cv2.convertScaleAbs(mottle, alpha=level) for level in green])
    unit = min(size) / 480
    _stroke(tissue, veins[:5], green * 0.86, 8 * unit)
    _stroke(tissue, veins[5:], green + np.array([30, 26, 18]), unit)
    pale = green + np.array([66, 54, 44])
    for length, width in ((10, 1), (8, 2), (4, 3)):
        _stroke(tissue, [vein[:length] for vein in veins[:5]], pale, width * unit)
    _stroke(tissue, [outline], green + np.array([34, 24, 8]), 3 * unit)
    return np.asarray(cv2.GaussianBlur(tissue, (3, 3), 0), np.uint8)


def _add_lesions(rng: np.random.Generator, tissue: Pixels, blade: Pixels) -> list[Boxes]:
    """Paint up to five lesions that lie wholly on the blade, clear of each other."""
    count = 0 if rng.random() < _HEALTHY_SHARE else rng.integers(1, 6)
    height, width = blade.shape
    squares: list[tuple[int, int, int, int]] = []
    lesions = []
    for _ in range(200):
        if len(squares) == count:
            break
        length = max(4, round(min(width, height) * rng.uniform(0.12, 0.24)))
        x, y = rng.integers(0, (width - length, height - length)).tolist()
        square = x, y, x + length, y + length
        crowded = intersections(np.array([square]), np.reshape(squares, (-1, 4))).any()
        if crowded or blade[y : y + length, x : x + length].mean() < 253:
            continue
        class_index = int(rng.integers(len(CLASSES)))
        painted = _lesion(rng, tissue[y : y + length, x : x + length], class_index)
        lesions.append(_outlined(painted, class_index, (x, y)))
        squares.append(square)
    return lesions


def _outlined(mask: NDArray[np.bool_], class_index: int, origin: tuple[int, int] = (0, 0)) -> Boxes:
    outline = outline_of(mask, origin=origin)
    return Boxes.of([outline.bounds], [class_index], outlines=[outline]) if outline else Boxes.of()


def _lesion(rng: np.random.Generator, patch: Pixels, class_index: int) -> NDArray[np.bool_]:
    """Paint a lesion of this class on a square patch, and say which pixels show it."""
    length = len(patch)
    steps = np.linspace(-1, 1, length)
    plane = (steps + 1j * steps[:, None]) * np.exp(1j * rng.uniform(0, np.pi))
    ragged = np.abs(_smooth_noise(rng, (length, length), 6, (0.06, 0.13, 0.16)[class_index]))
    depth = 1 - np.hypot(plane.real, plane.imag * rng.uniform(1, 1.35)) - ragged
    grain = _smooth_noise(rng, (length, length), length // 2, 1)
    layers: list[tuple[tuple[int, int, int], Floats]]
    if CLASSES[class_index] == "black rot":  # A tan spot with a dark rim and black fruiting bodies.
        layers = [
            ((66, 36, 24), depth * 14),
            ((172, 112, 66), (depth - 0.16) * 7),
            ((196, 150, 100), (depth - 0.45) * 2),
            ((36, 24, 20), (grain - 1.0) * 3 * (depth > 0.28)),
        ]
    elif CLASSES[class_index] == "downy mildew":  # A yellow oil spot that browns from its middle.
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


def _smooth_noise(
    rng: np.random.Generator, size: tuple[int, int], frequency: int, spread: float
) -> Field:
    """Smooth noise around 0 that changes about `frequency` times across the image."""
    coarse = rng.standard_normal((frequency, frequency), np.float32) * spread
    return np.asarray(cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC), np.float32)


def _grey(levels: Field) -> cv2.typing.MatLike:
    return cv2.cvtColor(cv2.convertScaleAbs(levels), cv2.COLOR_GRAY2RGB)


def _stroke(
    image: cv2.typing.MatLike, lines: Sequence[Floats], colour: ArrayLike, width: float
) -> None:
    points, ink = [_fixed_point(line) for line in lines], np.asarray(colour).tolist()
    cv2.polylines(image, points, False, ink, max(1, round(width)), cv2.LINE_AA, _SUBPIXEL_BITS)


def _fixed_point(points: Floats) -> NDArray[np.int32]:
    """Points in the fixed-point form in which OpenCV draws between pixels."""
    return np.asarray(np.rint(points * 2**_SUBPIXEL_BITS), np.int32)
