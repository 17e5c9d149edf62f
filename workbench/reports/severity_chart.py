"""Severities against their references, with the line on which the two are equal."""

from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from workbench.agronomy.severity_check import Series
from workbench.reports.style import ChartStyle, ClickAreas, draw_legend, reset_axes

_CLICK_POINTS = 7


def draw_pairs(
    series: Sequence[Series], figure: Figure, style: ChartStyle, *, x_label: str, y_label: str
) -> ClickAreas:
    """Each dot's click area has its position among all pairs."""
    (axes,) = reset_axes(figure, style, y_label)
    pairs = [pair for each in series for pair in each.pairs]
    top = 1.05 * max(1, *(max(pair.value, pair.reference) for pair in pairs))
    axes.set(xlabel=x_label, xlim=(0, top), ylim=(0, top), aspect="equal")
    axes.grid(axis="x", color=style.grid, linewidth=0.8)
    axes.plot([0, top], [0, top], color=style.muted, linewidth=0.8)
    for each in series:
        xs, ys = [pair.reference for pair in each.pairs], [pair.value for pair in each.pairs]
        axes.scatter(xs, ys, 20, color=each.colour, alpha=0.7, linewidths=0, clip_on=False)
    if len(series) > 1:
        draw_legend(figure, [(each.name, each.colour) for each in series], style, columns=2)
    areas = []
    for position, pair in enumerate(pairs):
        dot = Line2D([pair.reference], [pair.value], marker="o", markersize=_CLICK_POINTS)
        dot.set(figure=figure, transform=axes.transData)
        areas.append((dot, [position]))
    return areas
