"""A survey by block, on the ground, and over time. None needs a network."""

from datetime import date

import numpy as np
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.figure import Figure

from workbench.agronomy.measures import DENSITY, INCIDENCE, SHARE, Measure
from workbench.agronomy.survey import UNKNOWN, ClassGroup, Survey, place_title
from workbench.domain.i18n import tr, tr_n
from workbench.domain.palette import run_colour
from workbench.evaluation.bootstrap import Interval
from workbench.reports.charts import BarGroup, draw_bars
from workbench.reports.style import ChartStyle, ClickAreas, draw_legend, percent_scale, reset_axes

_MAX_BARS, _MAX_LINES = 24, 8
_NO_FINDING_COLOUR = "#9aa0a6"
_METRES_A_DEGREE = 111_320
# For ticks of years, months, days, hours, minutes and seconds. Names of months would be in English.
_TICK_FORMATS = ["%Y", "%Y-%m", "%m-%d", "%H:%M", "%H:%M", "%S"]
_NUMERIC_DATES = {
    "formats": _TICK_FORMATS,
    "zero_formats": [*_TICK_FORMATS[:3], "%m-%d", *_TICK_FORMATS[4:]],
    "offset_formats": ["", "", "%Y", "%Y", "%Y", "%Y"],
}


def draw_blocks(
    survey: Survey, group: ClassGroup, measure: Measure, figure: Figure, style: ChartStyle
) -> ClickAreas:
    """The highest first, over all dates."""
    bars = []
    for cell in (cell for cell in survey.cells(by_day=False) if cell.group is group):
        if (each := cell.estimates.get(measure)) is None:
            continue
        # Bars are drawn in hundredths.
        value, low, high = ((number or 0) / 100 for number in (each.value, each.low, each.high))
        bars.append(
            BarGroup(
                name=place_title(cell.block),
                note=tr_n("{count} photo", "{count} photos", len(cell.photos)),
                values=[value],
                intervals=[None if each.low is None else Interval(value, low, high)],
                photos=[cell.photos],
            )
        )
    bars.sort(key=lambda bar: -(bar.values[0] or 0))
    keys = [(group.title, run_colour(1))]
    full_scale = measure in (SHARE, INCIDENCE)
    return draw_bars(
        keys, bars[:_MAX_BARS], figure, style, y_label=measure.column_title, full_scale=full_scale
    )


def draw_map(survey: Survey, figure: Figure, style: ChartStyle) -> ClickAreas:
    """Each photo has the colour of its commonest finding, and grows with its number of boxes."""
    located = [photo for photo in survey.photos if photo.position]
    latitudes, longitudes = np.array([photo.position for photo in located]).T
    centre = np.median(latitudes), np.median(longitudes)
    north = (latitudes - centre[0]) * _METRES_A_DEGREE
    east = (
        ((longitudes - centre[1] + 180) % 360 - 180)
        * _METRES_A_DEGREE
        * np.cos(np.radians(centre[0]))
    )
    unit, metres = ("km", 1000) if max(np.ptp(north), np.ptp(east)) > 5000 else ("m", 1)
    (axes,) = reset_axes(figure, style, tr("North ({unit})", unit=unit))
    axes.set_xlabel(
        tr("East ({unit}) of {position}", unit=unit, position=f"{centre[0]:.5f}°, {centre[1]:.5f}°")
    )
    axes.set_aspect("equal", "datalim")
    axes.grid(axis="x", color=style.grid, linewidth=0.8)
    counts = np.array([photo.counts for photo in located]) * np.array(survey.findings)
    commonest = np.where(counts.any(axis=1), counts.argmax(axis=1), -1)
    sizes = 14 + 70 * counts.sum(axis=1) / max(counts.sum(axis=1).max(), 1)
    keys = list[tuple[str, str]]()
    for class_index in np.unique(commonest).tolist():
        keys.append(
            (tr("No finding"), _NO_FINDING_COLOUR)
            if class_index < 0
            else (survey.classes[class_index], run_colour(len(keys) + 1))
        )
        own = commonest == class_index
        place = east[own] / metres, north[own] / metres
        axes.scatter(
            *place,
            sizes[own],
            color=keys[-1][1],
            marker="x" if class_index < 0 else "o",
            linewidths=0.8,
        )
    draw_legend(figure, keys, style)
    return []


def draw_trend(survey: Survey, group: ClassGroup, figure: Figure, style: ChartStyle) -> ClickAreas:
    """A line for each block, or one for all where there are too many to tell apart."""
    blocks = {photo.block for photo in survey.photos}
    by_block = len(blocks) <= _MAX_LINES
    cells = [c for c in survey.cells(by_block=by_block) if c.group is group and c.day != UNKNOWN]
    names = list(dict.fromkeys(cell.block for cell in cells))
    panels = reset_axes(figure, style, SHARE.title, DENSITY.title)
    days = [date2num(date.fromisoformat(cell.day)) for cell in cells]  # type: ignore[no-untyped-call]
    for axes, measure, unit in zip(panels, (SHARE, DENSITY), (100, 1), strict=True):
        for n, name in enumerate(names):
            # Each line is dodged sideways, so that the whiskers do not coincide.
            dodge = (n - (len(names) - 1) / 2) * np.ptp(days) / 100
            own = [
                (d + dodge, c.estimates[measure])
                for d, c in zip(days, cells, strict=True)
                if c.block == name
            ]
            xs, ys, lows, highs = np.array([(d, e.value, e.low, e.high) for d, e in own], float).T
            axes.plot(xs, ys / unit, "o-", color=run_colour(n + 1), markersize=4, clip_on=False)
            axes.vlines(xs, lows / unit, highs / unit, color=run_colour(n + 1), linewidth=0.8)
        locator = AutoDateLocator(minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator, **_NUMERIC_DATES))  # type: ignore[no-untyped-call]
        axes.xaxis.get_offset_text().set(color=style.muted, size=8)
    percent_scale(panels[0])
    panels[1].set_ylim(bottom=0)
    draw_legend(
        figure, [(place_title(name), run_colour(n + 1)) for n, name in enumerate(names)], style
    )
    return []
