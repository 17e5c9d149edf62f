"""What all charts share: colours, axes, legends, and the handling of users' text."""

import io
import textwrap
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Protocol

from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.font_manager import FontEntry, FontPath, fontManager, get_font
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import PercentFormatter
from matplotlib.transforms import Bbox

from workbench.domain.errors import UserError
from workbench.domain.files import replacing
from workbench.domain.i18n import tr
from workbench.imaging.fonts import Font, default_font, fonts_for

SMALL = 8
NORMAL = 9


@dataclass(frozen=True)
class ChartStyle:
    text: str = "#1f2328"
    muted: str = "#656d76"
    grid: str = "#e1e4e8"
    background: str = "#ffffff"


LIGHT = ChartStyle()
_TICKS = ["%Y", "%Y-%m", "%m-%d", "%H:%M", "%H:%M", "%S"]
"""For years, months, days, hours, minutes and seconds. Names of months would be in English."""
_LEAST_DAYS = 6


class Clickable(Protocol):
    def get_window_extent(self) -> Bbox: ...


ClickAreas = Sequence[tuple[Clickable, Sequence[int]]]
"""The clickable areas of a chart, each with the positions of the photos behind it."""
Draw = Callable[[Figure, ChartStyle], ClickAreas | None]
FORMATS = ("png", "svg", "pdf")


def plot(draw: Draw, figure: Figure, style: ChartStyle) -> ClickAreas:
    """Draws the chart, in fonts that have the letters of its language and of the user's names."""
    areas = draw(figure, style)
    for text in figure.findobj(Text):
        if not text.get_text().isascii():
            text.set_fontfamily(fonts([text.get_text()]))
    return areas or ()


def render(
    draw: Draw, format: str, inches: tuple[float, float] = (7.0, 3.8), dpi: int = 300
) -> bytes:
    """On white, as wide as a journal's page."""
    figure, file = Figure(inches), io.BytesIO()
    plot(draw, figure, LIGHT)
    # Journals refuse the default, Type 3, but only TrueType outlines can be embedded as Type 42.
    used = fonts_for("".join(text.get_text() for text in figure.findobj(Text)))
    with rc_context({"pdf.fonttype": 42 if all(map(_is_truetype, used)) else 3}):
        figure.savefig(file, format=format, dpi=dpi)
    return file.getvalue()


def _is_truetype(font: Font) -> bool:
    profile = get_font(FontPath(font.path, font.index)).get_sfnt_table("maxp")
    return profile is not None and profile["version"] == (1, 0)


def save(draw: Draw, target: Path) -> None:
    if (format := target.suffix[1:].lower()) not in FORMATS:
        raise UserError(
            tr("A chart cannot be saved as {name}; end it in .png, .svg or .pdf.", name=target.name)
        )
    with replacing(target) as scratch:
        scratch.write_bytes(render(draw, format))


def fonts(texts: Iterable[str]) -> list[str]:
    """The families that show these texts: matplotlib's own, then any for letters that it lacks."""
    return [_register(font) for font in fonts_for("".join(texts))]


@cache
def _register(font: Font) -> str:
    """The name by which matplotlib finds this very face, which its stored list may lack."""
    if font == default_font():
        return font.family
    name = f"{font.family} (fallback)"
    fontManager.ttflist.append(FontEntry(font.path, index=font.index, name=name, size="scalable"))
    return name


def fit_text(text: str, width: int, lines: int = 1, *, keep_end: bool = False) -> str:
    """A user's text, cut to fit and escaped so that matplotlib sees no formula in it.

    With `keep_end` it is cut in the middle, as the names of blocks often differ only at the end.
    """
    # A file name on Linux may hold bytes that are not UTF-8.
    text = text.encode(errors="replace").decode()
    # A wide (CJK) letter takes about 1.8 times the room of a Latin one.
    if wide := sum(unicodedata.east_asian_width(letter) in "WF" for letter in text):
        width = max(round(width * len(text) / (len(text) + 0.8 * wide)), 2)
    parts = textwrap.wrap(text, width) if lines > 1 else [" ".join(text.split())]
    if len(parts) > lines:
        parts[lines - 1 :] = [" ".join(parts[lines - 1 :])]
    end = width // 2 if keep_end else 0
    cut = (p if len(p) <= width else f"{p[: width - 1 - end]}…{p[len(p) - end :]}" for p in parts)
    return "\n".join(cut).replace("$", r"\$")


def reset_axes(figure: Figure, style: ChartStyle, *y_labels: str) -> list[Axes]:
    """Clear the figure, and give it one pair of axes for each label, side by side."""
    figure.clear()
    figure.set_layout_engine("constrained", w_pad=0.08, h_pad=0.06)
    figure.set_facecolor(style.background)
    for position, label in enumerate(y_labels, 1):
        axes = figure.add_subplot(1, len(y_labels), position, facecolor=style.background)
        axes.spines[["top", "right", "left"]].set_visible(False)
        axes.spines["bottom"].set_color(style.muted)
        axes.tick_params(which="both", length=0, pad=4, labelsize=SMALL, labelcolor=style.muted)
        axes.grid(axis="y", color=style.grid, linewidth=0.8)
        axes.set_axisbelow(True)
        axes.set_ylabel(label, color=style.text, fontsize=NORMAL)
        axes.xaxis.label.set(color=style.text, fontsize=NORMAL)
    return figure.axes


def percent_scale(axes: Axes, top: float = 1.04) -> None:
    axes.set_ylim(0, top)
    axes.set_yticks([0, 0.25, 0.5, 0.75, 1])
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def date_axis(axes: Axes, style: ChartStyle) -> None:
    """In whole days, however short the time that is shown."""
    low, high = axes.get_xlim()
    margin = max(_LEAST_DAYS - (high - low), 0) / 2
    axes.set_xlim(low - margin, high + margin)
    locator = AutoDateLocator(minticks=3, maxticks=8)  # type: ignore[no-untyped-call]
    formatter = ConciseDateFormatter(  # type: ignore[no-untyped-call]
        locator,
        formats=_TICKS,
        zero_formats=[*_TICKS[:3], "%m-%d", *_TICKS[4:]],
        offset_formats=["", "", "%Y", "%Y", "%Y", "%Y"],
    )
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(formatter)
    axes.xaxis.get_offset_text().set(color=style.muted, size=SMALL)


def draw_notice(axes: Axes, text: str, style: ChartStyle) -> None:
    """Say why there is nothing to see."""
    axes.text(
        0.5,
        0.6,
        text,
        transform=axes.transAxes,
        ha="center",
        va="center",
        color=style.muted,
        fontsize=NORMAL,
        in_layout=False,
    )


def draw_legend(
    figure: Figure, entries: Sequence[tuple[str, str | Artist]], style: ChartStyle, columns: int = 0
) -> None:
    """A key above the axes, where it hides no data. Each name has a colour, or what it names."""
    if not entries:
        return
    figure.legend(
        # Given outright, a label that starts with an underscore is shown like any other.
        [
            Line2D([], [], color=key, linewidth=4) if isinstance(key, str) else key
            for _, key in entries
        ],
        [fit_text(name, 34, keep_end=True) for name, _ in entries],
        loc="outside upper center",  # not translated
        ncols=columns or (4 if figure.get_figwidth() >= 9 else 2),
        frameon=False,
        handlelength=1,
        borderpad=0,
        labelcolor=style.text,
        prop={"family": fonts(name for name, _ in entries), "size": SMALL},
    )
