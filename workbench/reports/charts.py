"""The kinds of chart. Each clears the figure that it is given, and says what can be clicked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import NDArray

from workbench.domain.boxes import Floats
from workbench.evaluation.bootstrap import Interval
from workbench.reports.style import (
    SMALL,
    ChartStyle,
    Spots,
    fonts,
    fresh_axes,
    legend,
    literal,
    notice,
    percent_scale,
)

_NO_EXAMPLES = "No examples"


@dataclass(frozen=True, eq=False)
class Line:
    name: str
    colour: str
    xs: Floats
    ys: Floats | None
    dot: float | None = None


@dataclass(frozen=True)
class Cluster:
    """Bars that stand together, one for each run."""

    name: str
    note: str
    values: Sequence[float | None]
    intervals: Sequence[Interval | None]
    photos: Sequence[Sequence[int]]
    examples: int = 0


@dataclass(frozen=True)
class Curve:
    name: str
    colour: str
    epochs: Sequence[tuple[int, float, float | None]]
    """Each with its loss, and its mAP50 if it was validated."""


def draw_lines(lines: Sequence[Line], x: str, y: str, figure: Figure, look: ChartStyle) -> Spots:
    (axes,) = fresh_axes(figure, look, y)
    percent_scale(axes)
    axes.set(xlim=(0, 1), xlabel=x)
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    for line in lines:
        if line.ys is not None:
            axes.plot(line.xs, line.ys, color=line.colour, linewidth=1.8, clip_on=False, zorder=3)
            if line.dot is not None:
                height = np.interp(line.dot, line.xs, line.ys)
                axes.plot(line.dot, height, "o", color=line.colour, clip_on=False, zorder=4)
    if not axes.lines:
        notice(axes, _NO_EXAMPLES, look)
    legend(figure, [(line.name, line.colour) for line in lines], look)
    return []


def draw_bars(
    runs: Sequence[tuple[str, str]],
    clusters: Sequence[Cluster],
    y: str,
    x: str,
    figure: Figure,
    look: ChartStyle,
    *,
    whole: bool = True,
) -> Spots:
    """`runs` are names and colours. With `whole`, the scale runs to 100%."""
    (axes,) = fresh_axes(figure, look, y)
    axes.set(xlabel=x, xlim=(-0.5, len(clusters) - 0.5))
    inches = max(figure.get_figwidth() - 0.8, 1) / len(clusters)
    width, spots = min(0.8 / len(runs), 0.6 / inches), []
    for position, cluster in enumerate(clusters):
        for n, (value, interval) in enumerate(zip(cluster.values, cluster.intervals, strict=True)):
            if value is None:
                continue
            at = position + (n - (len(runs) - 1) / 2) * width
            axes.bar(at, value, 0.9 * width, color=runs[n][1])
            if interval is not None:
                axes.plot([at, at], [interval.low, interval.high], color=look.text, linewidth=0.9)
            top = max(value, interval.high if interval else 0)
            if width * inches > 0.18:
                text = f"{100 * value:z.{0 if whole else 1}f}"
                shift = {"xytext": (0, 2), "textcoords": "offset points"}
                axes.annotate(text, (at, top), ha="center", color=look.text, size=SMALL, **shift)  # type: ignore[arg-type]
            # The whole column can be clicked, as a low bar is hard to hit.
            spots.append((axes.axvspan(at - width / 2, at + width / 2, alpha=0), cluster.photos[n]))
    if whole:
        percent_scale(axes, top=1.1)
    else:
        axes.set_ylim(0, 1.1 * max(axes.get_ylim()[1], 0.01))
        axes.yaxis.set_major_formatter(lambda value, _: f"{100 * value:g}")
    _name_clusters(axes, clusters, inches, look)
    legend(figure, runs, look)
    return spots


def draw_confusion(
    names: Sequence[str],
    counts: NDArray[np.int64],
    behind: Mapping[tuple[int, int], Sequence[int]],
    colour: str,
    figure: Figure,
    look: ChartStyle,
) -> Spots:
    """Each cell is as dark as its share of its row."""
    (axes,) = fresh_axes(figure, look, "Labelled as")
    axes.grid(False)
    axes.spines["bottom"].set_visible(False)
    axes.set(xlabel="Found as", xlim=(-0.5, len(names) - 0.5), ylim=(len(names) - 0.5, -0.5))
    spots = []
    for (row, column), photos in behind.items():
        share = counts[row, column] / counts[row].sum()
        shade = (*to_rgb(colour), 0.08 + 0.62 * share)
        cell = Rectangle((column - 0.48, row - 0.46), 0.96, 0.92, facecolor=shade)
        spots.append((axes.add_patch(cell), photos))
        if len(names) <= 20:
            text = f"{counts[row, column]:,}"
            axes.text(column, row, text, ha="center", va="center", color=look.text, size=SMALL)
    inches = (figure.get_figwidth() - 1.8) / len(names)
    style: dict[str, Any] = {"color": look.text, "fontfamily": fonts(names)}
    axes.set_yticks(range(len(names)), [literal(name, 22) for name in names], **style)
    across = [
        literal(name, round(13 * inches), 2) if inches >= 0.7 else literal(name, 15)
        for name in names
    ]
    axes.set_xticks(range(len(names)), across, **style)
    _slant(axes, inches < 0.7)
    return spots


def draw_learning(curves: Sequence[Curve], figure: Figure, look: ChartStyle) -> Spots:
    """Loss and validation mAP50 against the epoch, side by side."""
    loss, quality = fresh_axes(figure, look, "Error (loss)", "Score (validation mAP50)")
    percent_scale(quality)
    last = max((epoch for curve in curves for epoch, *_ in curve.epochs), default=0)
    for curve in curves:
        epochs, losses, map50s = np.array(curve.epochs, float).reshape(-1, 3).T
        _line(loss, epochs, losses, curve.colour)
        _line(quality, epochs, map50s, curve.colour)
    loss.set_ylim(bottom=0)
    for axes in (loss, quality):
        axes.set(xlabel="Passes over the photos (epochs)", xlim=(0, 1.03 * max(last, 2)))
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
        if not axes.lines:
            notice(axes, "Not measured" if last else "Nothing to show yet", look)
    legend(figure, [(curve.name, curve.colour) for curve in curves], look)
    return []


def _line(axes: Axes, epochs: Floats, heights: Floats, colour: str) -> None:
    """Join the measured points. The last has a dot, so that a single one shows too."""
    measured = np.isfinite(heights)
    if measured.any():
        axes.plot(
            epochs[measured],
            heights[measured],
            color=colour,
            linewidth=1.8,
            marker="o",
            markersize=4,
            markevery=[-1],
            clip_on=False,
            zorder=3,
        )


def _name_clusters(
    axes: Axes, clusters: Sequence[Cluster], inches: float, look: ChartStyle
) -> None:
    """Names and notes under the clusters, slanted where each has too few `inches` for them."""
    slanted, labels = inches < 0.8, []
    for position, cluster in enumerate(clusters):
        if slanted:
            labels.append(f"{literal(cluster.name, 15)} ({cluster.note})")
        else:
            labels.append(f"{literal(cluster.name, round(14 * inches), lines=2)}\n{cluster.note}")
        if all(value is None for value in cluster.values):
            style = {"color": look.muted, "size": SMALL, "rotation": 90 * slanted}
            axes.text(position, 0.04, _NO_EXAMPLES, style, ha="center", va="bottom")
    axes.set_xticks(range(len(clusters)), labels, color=look.text, fontfamily=fonts(labels))
    _slant(axes, slanted)


def _slant(axes: Axes, slanted: bool) -> None:
    for label in axes.get_xticklabels() if slanted else ():
        label.set(rotation=40, ha="right", rotation_mode="anchor")
