"""One class on one visit, on the ground. It needs no network."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from matplotlib.transforms import Bbox

from workbench.agronomy.class_groups import ClassGroup
from workbench.agronomy.measures import Tally
from workbench.agronomy.season import At, Season
from workbench.domain.boxes import Floats
from workbench.domain.i18n import tr
from workbench.reports.style import (
    SMALL,
    ChartStyle,
    ClickAreas,
    draw_legend,
    draw_notice,
    fit_text,
    reset_axes,
)
from workbench.reports.survey_words import block_titles

_METRES_A_DEGREE = 111_320
_CLEAN = "#9aa0a6"
_GOLDEN_ANGLE = np.pi * (3 - 5**0.5)
_FEW_BLOCKS = 12
_MAX_SPREAD, _MAX_TRIES = 3000, 40
"""More dots than that have no room to move apart."""


@dataclass(frozen=True)
class _Dot:
    """What can be clicked. An artist for each of thousands of photos would be slow."""

    axes: Axes
    place: Floats
    inches: float

    def get_window_extent(self) -> Bbox:
        centre = self.axes.transData.transform(self.place)
        radius = self.inches / 2 * self.axes.figure.dpi
        return Bbox([centre - radius, centre + radius])


def draw_map(
    season: Season,
    photos: Sequence[At],
    group: ClassGroup,
    colour: str,
    figure: Figure,
    style: ChartStyle,
) -> ClickAreas:
    """Behind each dot is its position in `photos`, which all have a GPS position."""
    if not photos:
        (axes,) = reset_axes(figure, style, "")
        axes.set_axis_off()
        draw_notice(axes, tr("No photo of this visit has a GPS position"), style)
        return []
    axes, points = _ground(figure, style, np.array([season.photo(at).position for at in photos]))
    width, height = 0.75 * (figure.get_size_inches() - 0.9)
    inches = float(np.clip(np.sqrt(width * height / len(photos)) / 3, 0.035, 0.13))
    extent = np.maximum(np.ptp(points, axis=0), 20 if not np.ptp(points) else 0)
    if len(photos) <= _MAX_SPREAD:
        points = _spread(points, inches * 1.25 * max(extent / (width, height)))
    boxes = np.array([_boxes(season, at, group.name) for at in photos])
    sizes = (72 * inches) ** 2 * (0.55 + 0.45 * boxes.clip(0) / max(boxes.max(), 1))
    kinds: list[tuple[Any, str, float, dict[str, Any]]] = [
        (boxes > 0, group.title, 1, {"facecolors": colour, "edgecolors": style.text, "zorder": 3}),
        (boxes == 0, tr("Not found"), 0.4, {"color": _CLEAN}),
        (boxes < 0, tr("Left out"), 0.6, {"marker": "x", "color": _CLEAN}),
    ]
    keys = [
        (
            name,
            axes.scatter(
                points[own, 0], points[own, 1], size * sizes[own], linewidths=6 * inches, **look
            ),
        )
        for own, name, size, look in kinds
        if own.any()
    ]
    draw_legend(figure, keys, style, columns=3)
    margin = 0.12 * np.maximum(np.ptp(points, axis=0), extent)  # With room for the names.
    axes.update_datalim([points.min(axis=0) - margin, points.max(axis=0) + margin])
    titles = block_titles(season)
    _name_blocks(axes, [titles[season.photo(at).block] for at in photos], points, style)
    return [(_Dot(axes, point, inches), [n]) for n, point in enumerate(points)]


def _ground(figure: Figure, style: ChartStyle, degrees: Floats) -> tuple[Axes, Floats]:
    """Axes in metres or kilometres from the middle, and each photo's place on them."""
    centre = np.median(degrees, axis=0)
    north, east = (((degrees - centre + 180) % 360 - 180) * _METRES_A_DEGREE).T
    points = np.column_stack([east * np.cos(np.radians(centre[0])), north])
    unit, metres = ("km", 1000) if np.ptp(points, axis=0).max() > 5000 else ("m", 1)
    (axes,) = reset_axes(figure, style, tr("North ({unit})", unit=unit))
    position = f"{centre[0]:.5f}°, {centre[1]:.5f}°"
    axes.set_xlabel(tr("East ({unit}) of {position}", unit=unit, position=position))
    axes.set_aspect("equal", "datalim")
    axes.grid(axis="x", color=style.grid, linewidth=0.8)
    return axes, points / metres


def _spread(points: Floats, apart: float) -> Floats:
    """A phone gives one position to many photos. Each takes the nearest spot that is still free."""
    taken = defaultdict[tuple[int, int], list[tuple[float, float]]](list)
    tries, spread = defaultdict[tuple[int, int], int](int), []

    def is_free(x: float, y: float) -> bool:
        cells = ((int(x // 1) + i, int(y // 1) + j) for i in (-1, 0, 1) for j in (-1, 0, 1))
        return all(
            (x - a) ** 2 + (y - b) ** 2 >= 1 for cell in cells for a, b in taken.get(cell, ())
        )

    for home_x, home_y in (points / apart).tolist():
        x, y, home = home_x, home_y, (int(home_x // 1), int(home_y // 1))
        for _ in range(_MAX_TRIES):  # Along Vogel's spiral, from where this cell's last stopped.
            if is_free(x, y):
                break
            tries[home] += 1
            radius, angle = 0.6 * tries[home] ** 0.5, _GOLDEN_ANGLE * tries[home]
            x, y = home_x + radius * np.cos(angle), home_y + radius * np.sin(angle)
        taken[int(x // 1), int(y // 1)].append((x, y))
        spread.append((x, y))
    return np.multiply(spread, apart, dtype=np.float64)


def _boxes(season: Season, at: At, group: str) -> float:
    """-1 for a photo that does not count."""
    survey = season.surveys[at[0]]
    if survey.left_out[at[1]] or group not in survey.groups.positions:
        return -1
    return float(survey.tallies_of(at[1])[survey.groups.positions[group], Tally.BOXES])


def _name_blocks(axes: Axes, blocks: Sequence[str], points: Floats, style: ChartStyle) -> None:
    """Above each block's dots."""
    names, of_photo = np.unique(blocks, return_inverse=True)
    halo = [withStroke(linewidth=2.5, foreground=style.background)]
    for n, name in enumerate(names.tolist()):
        own = points[of_photo == n]
        axes.annotate(
            fit_text(name, 24 if len(names) <= _FEW_BLOCKS else 12, keep_end=True),
            (np.median(own[:, 0]), np.quantile(own[:, 1], 0.95, method="higher")),
            xytext=(0, 7),
            textcoords="offset points",
            ha="center",
            color=style.text,
            size=SMALL,
            path_effects=halo,
            in_layout=False,
        )
