"""Splits one mask of all organs among the organs' boxes."""

import cv2
import numpy as np
from numpy.typing import NDArray

from workbench.domain.boxes import Boxes, Floats, areas, intersections
from workbench.imaging.decode import Pixels

Labels = NDArray[np.int32]
"""For each pixel, a position plus 1, or 0 for none."""
Window = tuple[slice, slice]

_MARGIN = 0.03
"""Of a box's size: how far an organ may reach beyond its detection."""
_WHOLE = 0.8
"""With this share of its pixels in a box, a piece belongs to it whole."""
_MIN_SPAN = 0.25
"""Pixels whose bounds cover less of a box are not its organ."""
_CORE = 0.1
_MIN_FILL, _MIN_OWN = 0.15, 0.5


def confirmed(mask: NDArray[np.bool_], boxes: Boxes, sure: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The `sure` boxes, and any other with many organ pixels, most of them in no surer box."""
    kept, free = sure.copy(), mask.copy()
    for index in np.lexsort((-boxes.scores, ~sure)).tolist():
        window = window_of(boxes.xyxy[index])
        needed = max(_MIN_FILL * boxes.areas[index], _MIN_OWN * mask[window].sum())
        if sure[index] or free[window].sum() >= needed:
            kept[index], free[window] = True, False
    return kept


def split_organs(mask: NDArray[np.bool_], xyxy: Floats, image: Pixels) -> Labels:
    """Which box each pixel belongs to. All three are at one scale.

    Each box takes the connected piece that fills it best, and boxes that take the same piece share
    it by watershed. What no box takes is clutter or an organ that was missed, and stays 0.
    """
    count, found, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=4)
    pieces, sizes = np.asarray(found, np.int32), stats[:, cv2.CC_STAT_AREA]
    margins = _MARGIN * np.tile(xyxy[:, 2:] - xyxy[:, :2], 2) * (-1, -1, 1, 1)
    windows = [window_of(corners) for corners in xyxy + margins]
    inside = np.array([np.bincount(pieces[each].ravel(), minlength=count) for each in windows])
    bounds = np.hstack([stats[:, :2], stats[:, :2] + stats[:, 2:4]]).astype(np.float64)
    bodies = np.zeros(len(xyxy), np.int64)
    for index, corners in enumerate(xyxy):
        fit = inside[index] * _spans(bounds, corners)
        fit[0] = 0
        bodies[index] = fit.argmax()

    labels = np.zeros(mask.shape, np.int32)
    for body in np.unique(bodies[bodies > 0]).tolist():
        claimants = np.flatnonzero(bodies == body).tolist()
        first, whole = claimants[0], window_of(bounds[body])
        if len(claimants) > 1:
            own = {index: _shifted(windows[index], whole) for index in claimants}
            piece = pieces[whole] == body
            labels[whole][piece] = _share(piece, own, image[whole])[piece]
        else:
            taken = whole if inside[first, body] >= _WHOLE * sizes[body] else windows[first]
            labels[taken][pieces[taken] == body] = first + 1

    # A twig across a leaf cuts it in two. Unlike clutter, the rest lies beyond the first piece.
    loose = ~np.isin(np.arange(count), [0, *bodies])
    for index in np.flatnonzero(bodies).tolist():
        beyond = _spans_of_own(bounds, bounds[bodies[index]]) < 0.5
        parts = loose & beyond & (inside[index] >= _WHOLE * sizes)
        if parts.any():
            labels[windows[index]][parts[pieces[windows[index]]]] = index + 1
            loose &= ~parts
    _drop_crumbs(labels, xyxy, windows)
    return labels


def window_of(corners: Floats) -> Window:
    """The rows and columns that a box touches."""
    left, top = np.floor(corners[:2]).clip(0).astype(int).tolist()
    right, bottom = np.ceil(corners[2:]).clip(0).astype(int).tolist()
    return slice(top, bottom), slice(left, right)


def _share(piece: NDArray[np.bool_], windows: dict[int, Window], image: Pixels) -> Labels:
    """Marker-based watershed, which parts organs along the photo's edges.

    An organ's markers are the pixels that lie in its box alone, and those nearest to its middle.
    """
    boxes_over = np.zeros(piece.shape, np.int32)
    nearest, distances = np.zeros(piece.shape, np.int32), np.full(piece.shape, np.inf, np.float32)
    for index, window in windows.items():
        boxes_over[window] += 1
        rows, columns = (np.linspace(-1, 1, n, dtype=np.float32) for n in piece[window].shape)
        distance = np.hypot(rows[:, None], columns)
        nearest[window][distance < distances[window]] = index + 1
        np.minimum(distances[window], distance, out=distances[window])
    markers = np.where(piece & ((boxes_over == 1) | (distances < 2 * _CORE)), nearest, 0)
    # Outside the piece, a chequerboard is so steep that the flood crosses it last.
    chequers = np.add.outer(*map(np.arange, piece.shape)) % 2 * 255
    relief = np.where(piece[..., None], image, chequers[..., None])
    # OpenCV overwrites the outermost pixels.
    padded = np.pad(relief.astype(np.uint8), ((1, 1), (1, 1), (0, 0)))
    flooded = cv2.watershed(padded, np.pad(markers, 1).astype(np.int32))[1:-1, 1:-1]
    for index, window in windows.items():  # Any other pixel goes to the nearest box over it.
        nearest[window][flooded[window] == index + 1] = index + 1
    return nearest


def _drop_crumbs(labels: Labels, xyxy: Floats, windows: list[Window]) -> None:
    """A lesion on a crumb would read as a ruined organ."""
    for index, window in enumerate(windows):
        own = labels[window] == index + 1
        if own.any(axis=0).sum() * own.any(axis=1).sum() < _MIN_SPAN * areas(xyxy)[index]:
            labels[labels == index + 1] = 0


def _shifted(window: Window, origin: Window) -> Window:
    rows, columns = (
        slice(max(own.start - other.start, 0), max(own.stop - other.start, 0))
        for own, other in zip(window, origin, strict=True)
    )
    return rows, columns


def _spans(bounds: Floats, corners: Floats) -> Floats:
    """The area of `corners` that each of `bounds` covers."""
    return intersections(bounds, corners[None])[:, 0]


def _spans_of_own(bounds: Floats, corners: Floats) -> Floats:
    """The share of each of `bounds` that lies in `corners`."""
    shares: Floats = _spans(bounds, corners) / areas(bounds).clip(1)
    return shares
