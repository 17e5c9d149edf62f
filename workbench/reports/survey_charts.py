"""A survey by block, on the ground, and over time. None needs a network."""

from datetime import date

import numpy as np
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.figure import Figure

from workbench.agronomy.survey import DENSITY, SHARE, UNKNOWN, Survey
from workbench.domain.palette import run_colour
from workbench.domain.words import counted
from workbench.evaluation.bootstrap import Interval
from workbench.reports.charts import Cluster, draw_bars
from workbench.reports.style import ChartStyle, Spots, fresh_axes, legend, percent_scale

_MOST_BARS, _MOST_LINES = 24, 8
_CLEAR = "#9aa0a6"
_METRES_A_DEGREE = 111_320


def draw_blocks(survey: Survey, kind: str, measure: str, figure: Figure, look: ChartStyle) -> Spots:
    """The highest first, over all dates."""
    clusters = []
    for cell in (cell for cell in survey.cells(by_day=False) if cell.kind == kind):
        each = cell.estimates[measure]
        # Bars are drawn in hundredths.
        value, low, high = ((one or 0) / 100 for one in (each.value, each.low, each.high))
        interval = None if each.low is None else Interval(value, low, high)
        note = counted(len(cell.photos), "photo")
        clusters.append(Cluster(cell.block, note, [value], [interval], [cell.photos]))
    clusters.sort(key=lambda cluster: -(cluster.values[0] or 0))
    keys, y = [(kind, run_colour(1))], measure.capitalize()
    return draw_bars(keys, clusters[:_MOST_BARS], y, "", figure, look, whole=measure == SHARE)


def draw_map(survey: Survey, figure: Figure, look: ChartStyle) -> Spots:
    """Each photo has the colour of its commonest finding, and grows with its number of boxes."""
    located = [photo for photo in survey.photos if photo.position]
    latitudes, longitudes = np.array([photo.position for photo in located]).T
    middle = np.median(latitudes), np.median(longitudes)
    north = (latitudes - middle[0]) * _METRES_A_DEGREE
    east = (
        ((longitudes - middle[1] + 180) % 360 - 180)
        * _METRES_A_DEGREE
        * np.cos(np.radians(middle[0]))
    )
    unit, metres = ("km", 1000) if max(np.ptp(north), np.ptp(east)) > 5000 else ("m", 1)
    (axes,) = fresh_axes(figure, look, f"North ({unit})")
    axes.set_xlabel(f"East ({unit}) of {middle[0]:.5f}°, {middle[1]:.5f}°")
    axes.set_aspect("equal", "datalim")
    axes.grid(axis="x", color=look.grid, linewidth=0.8)
    counts = np.array([photo.counts for photo in located]) * ~np.array(survey.healthy)
    kinds = np.where(counts.any(axis=1), counts.argmax(axis=1), -1)
    sizes = 14 + 70 * counts.sum(axis=1) / max(counts.sum(axis=1).max(), 1)
    keys = list[tuple[str, str]]()
    for kind in np.unique(kinds).tolist():
        keys.append(
            ("No finding", _CLEAR)
            if kind < 0
            else (survey.classes[kind], run_colour(len(keys) + 1))
        )
        own = kinds == kind
        place = east[own] / metres, north[own] / metres
        axes.scatter(
            *place, sizes[own], color=keys[-1][1], marker="x" if kind < 0 else "o", linewidths=0.8
        )
    legend(figure, keys, look)
    return []


def draw_trend(survey: Survey, kind: str, figure: Figure, look: ChartStyle) -> Spots:
    """A line for each block, or one for all where there are too many to tell apart."""
    blocks = {photo.block for photo in survey.photos}
    apart = len(blocks) <= _MOST_LINES
    cells = [c for c in survey.cells(by_block=apart) if c.kind == kind and c.day != UNKNOWN]
    names = list(dict.fromkeys(cell.block for cell in cells))
    both = fresh_axes(figure, look, "Photos showing it", "Boxes per photo")
    days = [date2num(date.fromisoformat(cell.day)) for cell in cells]  # type: ignore[no-untyped-call]
    for axes, measure, unit in zip(both, (SHARE, DENSITY), (100, 1), strict=True):
        for n, name in enumerate(names):
            # Or the whiskers would coincide.
            aside = (n - (len(names) - 1) / 2) * np.ptp(days) / 100
            own = [
                (d + aside, c.estimates[measure])
                for d, c in zip(days, cells, strict=True)
                if c.block == name
            ]
            xs, ys, lows, highs = np.array([(d, e.value, e.low, e.high) for d, e in own], float).T
            axes.plot(xs, ys / unit, "o-", color=run_colour(n + 1), markersize=4, clip_on=False)
            axes.vlines(xs, lows / unit, highs / unit, color=run_colour(n + 1), linewidth=0.8)
        locator = AutoDateLocator(minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
        axes.xaxis.get_offset_text().set(color=look.muted, size=8)
    percent_scale(both[0])
    both[1].set_ylim(bottom=0)
    legend(figure, [(name, run_colour(n + 1)) for n, name in enumerate(names)], look)
    return []
