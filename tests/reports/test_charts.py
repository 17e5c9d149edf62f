import io
import re
from pathlib import Path

import matplotlib
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.font_manager import findSystemFonts, fontManager
from PIL import Image
from support.simulation import compared

from workbench.domain.boxes import Boxes
from workbench.domain.errors import UserError
from workbench.domain.photo import Photo
from workbench.imaging.marking import mark
from workbench.reports import comparison_breakdowns, comparison_items, style
from workbench.reports.charts import Curve, draw_learning
from workbench.reports.style import LIGHT, ChartStyle, render, save

pytestmark = pytest.mark.filterwarnings("error")
NAME = r"_run $\oops$"
CLASSES = (r"$\bad$", "_rot", "a name far too long for its place " * 3)


@pytest.fixture
def figure():
    return Figure(figsize=(5.2, 3), dpi=100)


@pytest.fixture
def comparison():
    """Its run finds class 0, misses class 1 and has no examples of class 2."""
    targets = Boxes.of([(0, 0, 10, 10), (20, 20, 90, 90)], [0, 1])
    return compared(
        [Photo(1, Path(), 100, 100, targets)], [targets[:1]], classes=CLASSES, name=NAME
    )


def rendered(figure, item=None):
    if item is not None:
        item.draw(figure, LIGHT)
    svg = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(svg, format="svg")
    return svg.getvalue()


def test_names_are_shown_as_they_were_typed(figure, comparison):
    assert f">{NAME}<" in rendered(figure, comparison_items.errors(comparison, [0.5]))
    for item in (
        comparison_breakdowns.by_class(comparison),
        comparison_items.confusion(comparison, 0, 0.5),
    ):
        assert all(f">{text}<" in rendered(figure, item) for text in CLASSES[:2])


def test_a_missed_class_scores_zero_and_one_without_examples_says_so(figure, comparison):
    assert rendered(figure, comparison_breakdowns.by_class(comparison)).count(">No examples<") == 1
    assert [bars[0].get_height() for bars in figure.axes[0].containers] == [1, 0]


def test_size_groups_show_their_counts(figure, comparison):
    offered = {each.id: each for each in comparison_breakdowns.by_size_and_place(comparison)}
    svg = rendered(figure, offered["by_object_size"].make())
    assert ">XS 0–10%<" in svg
    assert (svg.count(">1 box<"), svg.count(">No examples<")) == (2, 3)


def test_drawing_again_replaces_the_curves(figure, comparison):
    rendered(figure, comparison_items.pr_curves(comparison))
    assert [set(line.get_ydata()) for line in figure.axes[0].lines] == [{0.5}]
    assert ">No examples<" in rendered(figure, comparison_items.pr_curves(comparison, 2))
    assert (len(figure.axes), len(figure.legends), len(figure.axes[0].lines)) == (1, 1, 0)


def test_learning_joins_the_epochs_that_were_validated(figure):
    curve = Curve(NAME, "#0072b2", [(1, 3.0, 0.1), (2, 2.0, None), (3, 1.5, 0.4)])
    draw_learning([curve], figure, ChartStyle(background="#101010"))
    assert figure.axes[1].lines[0].get_xydata().tolist() == [[1, 0.1], [3, 0.4]]
    assert to_hex(figure.get_facecolor()) == "#101010"
    draw_learning([Curve(NAME, "#0072b2", [(1, 3.0, None)])], figure, LIGHT)
    assert ">Not measured<" in rendered(figure)
    draw_learning([], figure, LIGHT)
    assert ">Nothing to show yet<" in rendered(figure)


def test_a_chart_is_saved_in_the_format_that_its_name_says(comparison, tmp_path):
    draw = comparison_items.pr_curves(comparison).draw
    for name, start in (("a.PNG", b"\x89PNG"), ("a.svg", b"<?xml"), ("a.pdf", b"%PDF")):
        save(draw, tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(start)
    with pytest.raises(UserError, match="end it in"):
        save(draw, tmp_path / "a.doc")


needs_chinese = pytest.mark.skipif(
    not any(map(re.compile("CJK|msyh|PingFang|Hiragino|wqy").search, findSystemFonts())),
    reason="no Chinese font is installed",
)


@needs_chinese
def test_charts_use_a_font_that_was_installed_after_matplotlib(monkeypatch):
    """matplotlib warns of each letter that it lacks, and warnings are errors here."""
    own = [font for font in fontManager.ttflist if font.name == "DejaVu Sans"]
    monkeypatch.setattr(fontManager, "ttflist", own)
    style._register.cache_clear()
    targets = Boxes.of([(0, 0, 10, 10)], [0])
    photos = [Photo(1, Path(), 100, 100, targets)]
    comparison = compared(photos, [targets], classes=("黑腐病 Viña", "霜霉病"), name="模型")
    for item in (
        comparison_breakdowns.by_class(comparison),
        comparison_items.confusion(comparison, 0, 0.5),
    ):
        assert b"LastResort" not in render(item.draw, "svg") + render(item.draw, "pdf")
    monkeypatch.undo()
    style._register.cache_clear()


@needs_chinese
def test_captions_show_each_script_and_not_squares():
    def drawn(caption):
        box = Boxes.of([(10, 40, 90, 90)], [0])
        return mark(Image.new("RGB", (320, 100)), box, ["#ffffff"], [caption]).tobytes()

    assert len({drawn(f"Viña {name} 90%") for name in ("黑腐病", "霜霉病", "白粉病")}) == 3
