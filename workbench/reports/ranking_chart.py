"""Horizontal bars with whiskers, which leave room for long names and for their figures."""

from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.figure import Figure

from workbench.agronomy.intervals import Estimate
from workbench.domain.i18n import tr
from workbench.reports.style import (
    SMALL,
    ChartStyle,
    ClickAreas,
    draw_notice,
    fit_text,
    fonts,
    reset_axes,
)

_ROW, _MARGINS = 0.27, 0.6
"""Inches."""
_NAME_LETTERS = 36


@dataclass(frozen=True)
class Bar:
    name: str
    estimate: Estimate
    text: str
    """It stands in a column of its own, so that it is not taken for the whisker's end."""
    colour: str
    behind: Sequence[int] = ()


def height_for(bars: int) -> float:
    return _MARGINS + _ROW * max(bars, 2) + 0.01


def draw_ranking(
    bars: Sequence[Bar],
    figure: Figure,
    style: ChartStyle,
    *,
    x_label: str,
    threshold: float | None = None,
) -> ClickAreas:
    """As many of the first bars as the figure has room for."""
    (axes,) = reset_axes(figure, style, "")
    room = max(int((figure.get_figheight() - _MARGINS) / _ROW), 1)
    shown = bars[:room]
    if len(shown) < len(bars):
        x_label = tr(
            "{measure}; the highest {shown} of {all}", measure=x_label, shown=room, all=len(bars)
        )
    axes.set_xlabel(fit_text(x_label, 90))
    axes.grid(False)
    axes.grid(axis="x", color=style.grid, linewidth=0.8)
    if not shown:
        axes.set_axis_off()
        draw_notice(axes, tr("No photo counts"), style)
        return []
    rows, estimates = range(len(shown)), [bar.estimate for bar in shown]
    values, colours = [each.value for each in estimates], [bar.colour for bar in shown]
    axes.barh(rows, values, 0.62, color=colours, edgecolor=style.muted, linewidth=0.4)
    for row, each in enumerate(estimates):
        if each.low is not None and each.high is not None:
            axes.plot([each.low, each.high], [row, row], "|-", c=style.text, lw=0.9, markersize=4)
    if threshold is not None:
        axes.axvline(threshold, color=style.text, linestyle="--", linewidth=1)
    highest = max(threshold or 0, *(each.high or each.value for each in estimates))
    axes.set(xlim=(0, 1.03 * highest or 1), ylim=(max(len(shown), room / 3) - 0.5, -0.5))
    names = [fit_text(bar.name, _NAME_LETTERS, lines=2, keep_end=True) for bar in shown]
    axes.set_yticks(rows, names, color=style.text, fontfamily=fonts(names), linespacing=0.9)
    figures = axes.secondary_yaxis("right")
    figures.set_ticks(rows, [bar.text for bar in shown])
    figures.tick_params(length=0, pad=8, labelsize=SMALL, labelcolor=style.text)
    figures.spines["right"].set_visible(False)
    return [(axes.axhspan(n - 0.5, n + 0.5, alpha=0), bar.behind) for n, bar in enumerate(shown)]
