"""Charts of the labelled photos."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator
from numpy.typing import ArrayLike

from workbench.domain.boxes import Boxes
from workbench.domain.photo import Photo
from workbench.reports.style import NORMAL, ChartStyle, fonts, fresh_axes, legend, literal

COLOURS = ("#0072B2", "#E69F00", "#009E73")


def draw_counts(
    names: Sequence[str],
    panels: Mapping[str, Mapping[str, ArrayLike]],
    figure: Figure,
    look: ChartStyle,
    *,
    stacked: bool = True,
) -> None:
    """For each panel's title, series of counts by class, end to end or side by side."""
    rows = np.arange(len(names))
    for position, (axes, (title, series)) in enumerate(
        zip(fresh_axes(figure, look, *[""] * len(panels)), panels.items(), strict=True)
    ):
        reached = np.zeros(len(names))
        height = min(0.75, len(names) / 6) / (1 if stacked else len(series))
        for n, counts in enumerate(series.values()):
            offset = 0 if stacked else (n - (len(series) - 1) / 2) * height
            axes.barh(rows + offset, counts, height, reached, color=COLOURS[n])
            reached += np.asarray(counts) * stacked
        axes.set(ylim=(len(names) - 0.5, -0.5), xlabel=title)
        axes.set_yticks(
            rows,
            [literal(name, 22) * (not position) for name in names],
            color=look.text,
            fontfamily=fonts(names),
        )
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.grid(axis="y", visible=False)
        axes.grid(axis="x", color=look.grid)
    legend(figure, list(zip(next(iter(panels.values())), COLOURS, strict=False)), look, columns=3)


def draw_shapes(photos: Sequence[Photo], figure: Figure, look: ChartStyle) -> None:
    """How large the boxes are, and where in the photo their middles lie."""
    shares = Boxes.joined([p.boxes.objects.scaled(1 / p.width, 1 / p.height) for p in photos])
    sizes, places = fresh_axes(figure, look, "Boxes", "")
    sizes.hist(
        100 * np.sqrt(shares.areas).clip(0.005, 1),
        np.geomspace(0.5, 100, 24).tolist(),
        color=COLOURS[0],
        rwidth=0.9,
    )
    sizes.set(xscale="log", xlabel="Size, as % of the photo's side")
    sizes.set_xticks([1, 3, 10, 30, 100], ["1", "3", "10", "30", "100"])
    sizes.xaxis.set_minor_locator(NullLocator())
    x, y = (shares.xyxy[:, :2] + shares.sizes / 2).T
    ramp = LinearSegmentedColormap.from_list("", [look.grid, COLOURS[0]])
    places.imshow(np.histogram2d(y, x, (9, 12), [(0, 1), (0, 1)])[0], ramp)
    places.set(xticks=[], yticks=[])
    places.spines["bottom"].set_visible(False)
    places.set_xlabel("Where in the photo they are", fontsize=NORMAL)
