"""The charts of runs. Each function clears the figure that it is given and draws on it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from workbench.evaluation.score import RECALLS, Score
from workbench.evaluation.sizes import SIZES, Group
from workbench.jobs.events import EpochEnded
from workbench.reports.look import (
    LIGHT,
    SMALL,
    Look,
    fonts,
    fresh_axes,
    legend,
    literal,
    notice,
    percent_scale,
)

__all__ = [
    "Curve",
    "Look",
    "Scored",
    "draw_class_ap",
    "draw_learning",
    "draw_pr_curves",
    "draw_sizes",
]

_NO_EXAMPLES = "No examples"
_NO_RUNS = "No runs to show"


@dataclass(frozen=True)
class Scored:
    """A run as the charts need it. Runs on one chart are scored on the same photos and classes."""

    name: str
    colour: str
    score: Score
    sizes: tuple[Group, ...]


@dataclass(frozen=True)
class Curve:
    """A run's training so far. The mAP50 is None for an epoch that was not validated."""

    name: str
    colour: str
    epochs: Sequence[float]
    losses: Sequence[float]
    map50s: Sequence[float | None]

    @classmethod
    def of(cls, name: str, colour: str, ended: Sequence[EpochEnded]) -> "Curve":
        return cls(
            name,
            colour,
            [e.epoch for e in ended],
            [e.loss for e in ended],
            [e.map50 for e in ended],
        )


def draw_pr_curves(
    figure: Figure, runs: Sequence[Scored], class_index: int | None = None, look: Look = LIGHT
) -> None:
    """Precision against recall at IoU 0.5, for one class or, with None, the mean of all."""
    (axes,) = fresh_axes(figure, look, "Precision (finds that are right)")
    percent_scale(axes)
    axes.set(xlim=(0, 1), xlabel="Recall (examples that are found)")
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    for run in runs:
        if (precision := run.score.curve(class_index)) is not None:
            axes.plot(RECALLS, precision, color=run.colour, linewidth=1.8, clip_on=False, zorder=3)
    if not axes.lines:
        notice(axes, _NO_EXAMPLES if runs else _NO_RUNS, look)
    legend(figure, [(run.name, run.colour) for run in runs], look)


def draw_class_ap(
    figure: Figure, runs: Sequence[Scored], class_names: Sequence[str], look: Look = LIGHT
) -> None:
    """AP50 for each class, with its number of examples."""
    (axes,) = fresh_axes(figure, look, "AP50")
    groups = [
        [
            Group(name, one.examples, one.ap50)
            for name, one in zip(class_names, run.score.classes, strict=True)
        ]
        for run in runs
    ]
    _bars(axes, runs, groups, look)
    legend(figure, [(run.name, run.colour) for run in runs], look)


def draw_sizes(figure: Figure, runs: Sequence[Scored], look: Look = LIGHT) -> None:
    """mAP50 for each object size, with its number of examples."""
    (axes,) = fresh_axes(figure, look, "mAP50")
    axes.set_xlabel("Share of the photo that the object covers")
    lows = dict(zip(SIZES, (0.0, *SIZES.values()), strict=False))
    groups = [
        [
            Group(f"{name} {100 * lows[name]:.0f}–{high:.0%}", size.examples, size.map50)
            for (name, high), size in zip(SIZES.items(), run.sizes, strict=True)
        ]
        for run in runs
    ]
    _bars(axes, runs, groups, look)
    legend(figure, [(run.name, run.colour) for run in runs], look)


def draw_learning(figure: Figure, curves: Sequence[Curve], look: Look = LIGHT) -> None:
    """Loss and validation mAP50 against the epoch, side by side."""
    loss, quality = fresh_axes(figure, look, "Loss (lower is better)", "Validation mAP50")
    percent_scale(quality)
    last = max((epoch for curve in curves for epoch in curve.epochs), default=0)
    for curve in curves:
        _line(loss, curve.epochs, curve.losses, curve.colour)
        _line(quality, curve.epochs, curve.map50s, curve.colour)
    loss.set_ylim(bottom=0)
    for axes in (loss, quality):
        axes.set(xlabel="Epoch", xlim=(0, 1.03 * max(last, 2)))
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
        if not axes.lines:
            notice(axes, "Not measured" if last else "No epochs yet", look)
    legend(figure, [(curve.name, curve.colour) for curve in curves], look)


def _line(axes: Axes, epochs: Sequence[float], values: Sequence[float | None], colour: str) -> None:
    """Join the measured points. The last has a dot, so that a single one shows too."""
    heights = np.array(values, np.float64)
    measured = np.isfinite(heights)
    if measured.any():
        axes.plot(
            np.array(epochs)[measured],
            heights[measured],
            color=colour,
            linewidth=1.8,
            marker="o",
            markersize=4,
            markevery=[-1],
            clip_on=False,
            zorder=3,
        )


def _bars(
    axes: Axes, runs: Sequence[Scored], groups: Sequence[Sequence[Group]], look: Look
) -> None:
    """A cluster for each group, with a bar for each run; `groups` has one row a run."""
    percent_scale(axes, top=1.1)
    if not runs or not groups[0]:
        axes.set_xticks([])
        notice(axes, _NO_EXAMPLES if runs else _NO_RUNS, look)
        return
    count = len(groups[0])
    inches = max(axes.figure.bbox.width / axes.figure.dpi - 0.8, 1) / count
    width = min(0.8 / len(runs), 0.6 / inches)
    for place, (run, row) in enumerate(zip(runs, groups, strict=True)):
        offset = (place - (len(runs) - 1) / 2) * width
        measured = {x + offset: one.map50 for x, one in enumerate(row) if one.map50 is not None}
        bars = axes.bar(list(measured), list(measured.values()), 0.9 * width, color=run.colour)
        if width * inches > 0.18:
            labels = [f"{100 * value:.0f}" for value in measured.values()]
            axes.bar_label(bars, labels, padding=2, color=look.text, fontsize=SMALL)
    axes.set_xlim(-0.5, count - 0.5)
    _name_groups(axes, groups[0], inches, look)


def _name_groups(axes: Axes, groups: Sequence[Group], inches: float, look: Look) -> None:
    """Names and counts under the clusters, slanted where each has too few `inches` for them."""
    slanted = inches < 0.8
    labels = []
    for position, group in enumerate(groups):
        if slanted:
            labels.append(f"{literal(group.name, 15)} ({group.examples:,})")
        else:
            count = f"{group.examples:,} {'box' if group.examples == 1 else 'boxes'}"
            labels.append(f"{literal(group.name, round(14 * inches), lines=2)}\n{count}")
        if not group.examples:
            axes.text(
                position,
                0.04,
                _NO_EXAMPLES,
                ha="center",
                va="bottom",
                rotation=90 if slanted else 0,
                color=look.muted,
                fontsize=SMALL,
            )
    axes.set_xticks(range(len(groups)), labels, color=look.text, fontfamily=fonts())
    if slanted:
        for label in axes.get_xticklabels():
            label.set(rotation=40, ha="right", rotation_mode="anchor")
