"""A season by block and over time. Behind what can be clicked are positions in its places."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.dates import date2num
from matplotlib.figure import Figure

from workbench.agronomy.estimation import Figure as SeasonFigure
from workbench.agronomy.outlook import Outlook
from workbench.agronomy.season import Place, Season
from workbench.agronomy.season_notes import Event, EventKind
from workbench.agronomy.survey import UNKNOWN, place_title
from workbench.domain.i18n import tr
from workbench.domain.palette import run_colour
from workbench.reports.ranking_chart import Bar, draw_ranking
from workbench.reports.style import (
    SMALL,
    ChartStyle,
    ClickAreas,
    date_axis,
    draw_legend,
    draw_notice,
    fit_text,
    reset_axes,
)
from workbench.reports.survey_words import block_titles, figure_text, level_text

_MAX_COLOURED = 8
_OTHER_BLOCKS = "#b4b9bf"
_MAX_NAMED_EVENTS = 12


def draw_blocks(
    season: Season, outlook: Outlook, colour: str, figure: Figure, style: ChartStyle
) -> ClickAreas:
    """Each block at its latest visit. One that the season's latest visit lacks has its date."""
    bars, titles = [], block_titles(season)
    for each in outlook.blocks:
        block, day = titles[each.place.block], place_title(each.place.day)
        name = block if each.is_current else f"{block} ({day})"
        text = figure_text(each.figure, outlook.measure)
        bars.append(Bar(name, each.figure, text, colour, season.positions_of(each.place)))
    label = tr("{name}: {measure}", name=outlook.group.title, measure=outlook.measure.column_title)
    return draw_ranking(bars, figure, style, x_label=label, threshold=outlook.threshold)


def draw_curves(
    season: Season,
    outlook: Outlook,
    events: Sequence[Event],
    figure: Figure,
    style: ChartStyle,
    *,
    block: str | None = None,
) -> ClickAreas:
    """Each block's curve. The worst, or else the one `block`, have colours and whiskers."""
    (axes,) = reset_axes(figure, style, outlook.measure.column_title)
    curves = defaultdict[str, list[tuple[Place, SeasonFigure]]](list)
    for place, each in season.figures(
        outlook.group.name, outlook.measure, season.first_place.get
    ).items():
        if place.day != UNKNOWN:
            curves[place.block].append((place, each))
    if not curves:
        axes.set_axis_off()
        draw_notice(axes, tr("No photo with a date counts"), style)
        return []
    ranked = [each.place.block for each in outlook.blocks if each.place.block in curves]
    coloured = [block] if block in ranked else ranked[:_MAX_COLOURED]
    days = {
        place.day: _number(date.fromisoformat(place.day)) for c in curves.values() for place, _ in c
    }
    span, areas = np.ptp(list(days.values())) or 7, []
    for name, curve in curves.items():
        xs = np.array([days[place.day] for place, _ in curve])
        ys, lows, highs = np.array([(e.value, e.low, e.high) for _, e in curve], float).T
        if name not in coloured:
            axes.plot(xs, ys, ".-", color=_OTHER_BLOCKS, linewidth=0.8, markersize=3, zorder=1)
            continue
        # Each line is dodged sideways, so that the whiskers do not coincide.
        n = coloured.index(name)
        xs = xs + (n - (len(coloured) - 1) / 2) * span / 140
        axes.plot(xs, ys, "-", color=run_colour(n + 1), zorder=3)
        axes.vlines(xs, lows, highs, color=run_colour(n + 1), linewidth=0.8)
        for x, y, (place, _) in zip(xs, ys, curve, strict=True):
            (dot,) = axes.plot(x, y, "o", color=run_colour(n + 1), ms=5, clip_on=False, zorder=4)
            areas.append((dot, season.positions_of(place)))
    keys: list[tuple[str, str | Artist]] = [
        (block_titles(season)[name], run_colour(n + 1)) for n, name in enumerate(coloured)
    ]
    if len(curves) > len(coloured):
        keys.append((tr("Other blocks"), _OTHER_BLOCKS))
    if outlook.threshold is not None:
        line = axes.axhline(outlook.threshold, color=style.text, linestyle="--", linewidth=1)
        level = level_text(outlook.threshold, outlook.measure)
        keys.append((tr("Action threshold {level}", level=level), line))
    # A year's notes would squeeze the visits into a corner.
    first, last = min(days.values()) - max(span, 30), max(days.values()) + max(span, 30)
    own = [
        e
        for e in events
        if first <= _number(e.day) <= last and (not block or e.block in ("", block))
    ]
    _draw_events(axes, own, style)
    date_axis(axes, style)
    axes.set_ylim(bottom=0)
    draw_legend(figure, keys, style, columns=3 if figure.get_figwidth() < 10 else 4)
    return areas


def _draw_events(axes: Axes, events: Sequence[Event], style: ChartStyle) -> None:
    """A triangle for a spray, and a diamond for a growth stage."""
    above, texts = axes.get_xaxis_transform(), defaultdict[float, list[str]](list)
    for event in events:
        x, marker = _number(event.day), "v" if event.kind == EventKind.SPRAY else "d"
        axes.axvline(x, color=style.muted, linestyle=":", linewidth=0.8)
        axes.plot(x, 1, marker, color=style.muted, markersize=5, transform=above, clip_on=False)
        texts[x].append(f"{event.text} ({event.block})" if event.block else event.text)
    for x, own in texts.items() if len(texts) <= _MAX_NAMED_EVENTS else ():
        font = {"color": style.muted, "size": SMALL, "rotation": 90}
        text = fit_text("; ".join(own), 24)
        axes.text(x, 0.96, text, font, ha="right", va="top", transform=above, in_layout=False)


def _number(day: date) -> float:
    return float(date2num(day))  # type: ignore[no-untyped-call]
