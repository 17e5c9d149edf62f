"""Charts of the labelled photos."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator
from numpy.typing import ArrayLike

from workbench.domain.boxes import Boxes
from workbench.domain.i18n import tr
from workbench.domain.photo import Photo
from workbench.reports.style import NORMAL, ChartStyle, draw_legend, fit_text, fonts, reset_axes

COLOURS = ("#0072B2", "#E69F00", "#009E73")


def draw_counts(
    names: Sequence[str],
    panels: Mapping[str, Mapping[str, ArrayLike]],
    figure: Figure,
    style: ChartStyle,
    *,
    stacked: bool = True,
) -> None:
    """For each panel's title, series of counts by class, end to end or side by side."""
    rows = np.arange(len(names))
    for position, (axes, (title, series)) in enumerate(
        zip(reset_axes(figure, style, *[""] * len(panels)), panels.items(), strict=True)
    ):
        left = np.zeros(len(names))
        height = min(0.75, len(names) / 6) / (1 if stacked else len(series))
        for n, counts in enumerate(series.values()):
            offset = 0 if stacked else (n - (len(series) - 1) / 2) * height
            axes.barh(rows + offset, counts, height, left=left, color=COLOURS[n])
            if stacked:
                left += np.asarray(counts)
        axes.set(ylim=(len(names) - 0.5, -0.5), xlabel=title)
        axes.set_yticks(
            rows,
            [fit_text(name, 22) if position == 0 else "" for name in names],
            color=style.text,
            fontfamily=fonts(names),
        )
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.grid(axis="y", visible=False)
        axes.grid(axis="x", color=style.grid)
    draw_legend(
        figure, list(zip(next(iter(panels.values())), COLOURS, strict=False)), style, columns=3
    )


def draw_box_sizes_and_places(photos: Sequence[Photo], figure: Figure, style: ChartStyle) -> None:
    """How large the boxes are, and where in the photo their centres lie."""
    relative = Boxes.joined([p.boxes.objects.scaled(1 / p.width, 1 / p.height) for p in photos])
    sizes, places = reset_axes(figure, style, tr("Boxes"), "")
    sizes.hist(
        100 * np.sqrt(relative.areas).clip(0.005, 1),
        np.geomspace(0.5, 100, 24).tolist(),
        color=COLOURS[0],
        rwidth=0.9,
    )
    sizes.set(xscale="log", xlabel=tr("Size, as % of the photo's side"))
    sizes.set_xticks([1, 3, 10, 30, 100], ["1", "3", "10", "30", "100"])
    sizes.xaxis.set_minor_locator(NullLocator())
    x, y = (relative.xyxy[:, :2] + relative.sizes / 2).T
    colour_map = LinearSegmentedColormap.from_list("", [style.grid, COLOURS[0]])
    places.imshow(np.histogram2d(y, x, (9, 12), [(0, 1), (0, 1)])[0], colour_map)
    places.set(xticks=[], yticks=[])
    places.spines["bottom"].set_visible(False)
    places.set_xlabel(tr("Where in the photo they are"), fontsize=NORMAL)
