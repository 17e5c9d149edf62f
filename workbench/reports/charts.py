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
from workbench.domain.i18n import tr
from workbench.evaluation.bootstrap import Interval
from workbench.reports.style import (
    SMALL,
    ChartStyle,
    ClickAreas,
    draw_legend,
    draw_notice,
    fit_text,
    fonts,
    percent_scale,
    reset_axes,
)

_NO_EXAMPLES = tr("No examples")


@dataclass(frozen=True, eq=False)
class Line:
    name: str
    colour: str
    xs: Floats
    ys: Floats | None
    dot: float | None = None
    """The x at which the line is marked."""


@dataclass(frozen=True)
class BarGroup:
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


def draw_lines(
    lines: Sequence[Line], figure: Figure, style: ChartStyle, *, x_label: str, y_label: str
) -> ClickAreas:
    (axes,) = reset_axes(figure, style, y_label)
    percent_scale(axes)
    axes.set(xlim=(0, 1), xlabel=x_label)
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    for line in lines:
        if line.ys is not None:
            axes.plot(line.xs, line.ys, color=line.colour, linewidth=1.8, clip_on=False, zorder=3)
            if line.dot is not None:
                height = np.interp(line.dot, line.xs, line.ys)
                axes.plot(line.dot, height, "o", color=line.colour, clip_on=False, zorder=4)
    if not axes.lines:
        draw_notice(axes, _NO_EXAMPLES, style)
    draw_legend(figure, [(line.name, line.colour) for line in lines], style)
    return []


def draw_bars(
    runs: Sequence[tuple[str, str]],
    groups: Sequence[BarGroup],
    figure: Figure,
    style: ChartStyle,
    *,
    y_label: str,
    x_label: str = "",
    full_scale: bool = True,
) -> ClickAreas:
    """`runs` are names and colours. With `full_scale`, the scale runs to 100%."""
    (axes,) = reset_axes(figure, style, y_label)
    axes.set(xlabel=x_label, xlim=(-0.5, len(groups) - 0.5))
    inches = max(figure.get_figwidth() - 0.8, 1) / len(groups)
    width, areas = min(0.8 / len(runs), 0.6 / inches), []
    for position, group in enumerate(groups):
        for n, (value, interval) in enumerate(zip(group.values, group.intervals, strict=True)):
            if value is None:
                continue
            at = position + (n - (len(runs) - 1) / 2) * width
            axes.bar(at, value, 0.9 * width, color=runs[n][1])
            if interval is not None:
                axes.plot([at, at], [interval.low, interval.high], color=style.text, linewidth=0.9)
            if width * inches > 0.18:  # In a row above the chart, apart from the whiskers.
                text = f"{100 * value:z.{0 if full_scale else 1}f}"
                font = {"color": style.text, "size": SMALL}
                axes.text(at, 1, text, font, ha="center", transform=axes.get_xaxis_transform())
            # The whole column can be clicked, as a low bar is hard to hit.
            areas.append((axes.axvspan(at - width / 2, at + width / 2, alpha=0), group.photos[n]))
    if full_scale:
        percent_scale(axes, top=1.06)
    else:
        axes.set_ylim(0, 1.1 * max(axes.get_ylim()[1], 0.01))
        axes.yaxis.set_major_formatter(lambda value, _: f"{100 * value:g}")
    _label_groups(axes, groups, inches, style)
    draw_legend(figure, runs, style)
    return areas


def draw_confusion(
    names: Sequence[str],
    counts: NDArray[np.int64],
    figure: Figure,
    style: ChartStyle,
    *,
    photos_by_cell: Mapping[tuple[int, int], Sequence[int]],
    colour: str,
) -> ClickAreas:
    """Each cell is as dark as its share of its row."""
    (axes,) = reset_axes(figure, style, tr("Labelled as"))
    axes.grid(False)
    axes.spines["bottom"].set_visible(False)
    axes.set(xlabel=tr("Found as"), xlim=(-0.5, len(names) - 0.5), ylim=(len(names) - 0.5, -0.5))
    areas = []
    for (row, column), photos in photos_by_cell.items():
        share = counts[row, column] / counts[row].sum()
        shade = (*to_rgb(colour), 0.08 + 0.62 * share)
        cell = Rectangle((column - 0.48, row - 0.46), 0.96, 0.92, facecolor=shade)
        areas.append((axes.add_patch(cell), photos))
        if len(names) <= 20:
            text = f"{counts[row, column]:,}"
            axes.text(column, row, text, ha="center", va="center", color=style.text, size=SMALL)
    inches = (figure.get_figwidth() - 1.8) / len(names)
    font: dict[str, Any] = {"color": style.text, "fontfamily": fonts(names)}
    axes.set_yticks(range(len(names)), [fit_text(name, 22) for name in names], **font)
    across = [
        fit_text(name, round(13 * inches), 2) if inches >= 0.7 else fit_text(name, 15)
        for name in names
    ]
    axes.set_xticks(range(len(names)), across, **font)
    if inches < 0.7:
        _slant_labels(axes)
    return areas


def draw_learning(curves: Sequence[Curve], figure: Figure, style: ChartStyle) -> ClickAreas:
    """Loss and validation mAP50 against the epoch, side by side."""
    loss, score = reset_axes(figure, style, tr("Error (loss)"), tr("Score (validation mAP50)"))
    percent_scale(score)
    last = max((epoch for curve in curves for epoch, *_ in curve.epochs), default=0)
    for curve in curves:
        epochs, losses, map50s = np.array(curve.epochs, float).reshape(-1, 3).T
        _draw_line(loss, epochs, losses, curve.colour)
        _draw_line(score, epochs, map50s, curve.colour)
    loss.set_ylim(bottom=0)
    for axes in (loss, score):
        axes.set(xlabel=tr("Passes over the photos (epochs)"), xlim=(0, 1.03 * max(last, 2)))
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
        if not axes.lines:
            draw_notice(axes, tr("Not measured") if last else tr("Nothing to show yet"), style)
    draw_legend(figure, [(curve.name, curve.colour) for curve in curves], style)
    return []


def _draw_line(axes: Axes, epochs: Floats, heights: Floats, colour: str) -> None:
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


def _label_groups(axes: Axes, groups: Sequence[BarGroup], inches: float, style: ChartStyle) -> None:
    """Names and notes under the groups, slanted where each has too few `inches` for them."""
    slanted, labels = inches < 0.8, []
    for position, group in enumerate(groups):
        if slanted:
            labels.append(f"{fit_text(group.name, 15)} ({group.note})")
        else:
            labels.append(f"{fit_text(group.name, round(14 * inches), lines=2)}\n{group.note}")
        if all(value is None for value in group.values):
            font = {"color": style.muted, "size": SMALL, "rotation": 90 if slanted else 0}
            axes.text(position, 0.04, _NO_EXAMPLES, font, ha="center", va="bottom")
    axes.set_xticks(range(len(groups)), labels, color=style.text, fontfamily=fonts(labels))
    if slanted:
        _slant_labels(axes)


def _slant_labels(axes: Axes) -> None:
    for label in axes.get_xticklabels():
        label.set(rotation=40, ha="right", rotation_mode="anchor")
