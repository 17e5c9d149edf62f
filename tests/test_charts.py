import io

import matplotlib
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from workbench.domain.boxes import Boxes
from workbench.domain.photo import Photo
from workbench.evaluation.score import score
from workbench.evaluation.sizes import by_object_size
from workbench.reports.charts import (
    Curve,
    Look,
    Scored,
    draw_class_ap,
    draw_learning,
    draw_pr_curves,
    draw_sizes,
)

pytestmark = pytest.mark.filterwarnings("error")
NAME = r"_run $\oops$"


@pytest.fixture
def figure():
    return Figure(figsize=(5.2, 3), dpi=100)


@pytest.fixture
def run(tmp_path):
    """Finds class 0, misses class 1 and has no examples of class 2."""
    truth = Boxes.of([(0, 0, 10, 10), (20, 20, 90, 90)], [0, 1])
    sizes = by_object_size([Photo(1, tmp_path, 100, 100, truth)], [truth[:1]], 3)
    return Scored(NAME, "#0072b2", score([truth], [truth[:1]], 3), sizes)


def rendered(figure):
    svg = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(svg, format="svg")
    return svg.getvalue()


def test_names_are_shown_as_they_were_typed(figure, run):
    draw_class_ap(figure, [run], [r"$\bad$", "_rot", "a name far too long for its place " * 3])
    svg = rendered(figure)
    assert all(f">{text}<" in svg for text in (NAME, r"$\bad$", "_rot"))


def test_a_missed_class_scores_zero_and_one_without_examples_says_so(figure, run):
    draw_class_ap(figure, [run], ["a", "b", "c"])
    assert [bar.get_height() for bar in figure.axes[0].patches] == [1, 0]
    assert rendered(figure).count(">No examples<") == 1


def test_size_groups_show_their_counts(figure, run):
    draw_sizes(figure, [run])
    svg = rendered(figure)
    assert ">XS 0–10%<" in svg
    assert (svg.count(">1 box<"), svg.count(">No examples<")) == (2, 3)


def test_drawing_again_replaces_the_curves(figure, run):
    draw_pr_curves(figure, [run, run], None)
    assert [set(line.get_ydata()) for line in figure.axes[0].lines] == [{0.5}, {0.5}]
    draw_pr_curves(figure, [run], 2)
    assert (len(figure.axes), len(figure.legends), len(figure.axes[0].lines)) == (1, 1, 0)
    assert ">No examples<" in rendered(figure)


def test_learning_joins_the_epochs_that_were_validated(figure):
    curve = Curve(NAME, "#0072b2", [1, 2, 3], [3.0, 2.0, 1.5], [0.1, None, 0.4])
    draw_learning(figure, [curve], Look(background="#101010"))
    assert figure.axes[1].lines[0].get_xydata().tolist() == [[1, 0.1], [3, 0.4]]
    assert to_hex(figure.get_facecolor()) == "#101010"
    draw_learning(figure, [Curve(NAME, "#0072b2", [1], [3.0], [None])])
    assert ">Not measured<" in rendered(figure)


@pytest.mark.parametrize(
    "draw",
    [draw_pr_curves, draw_sizes, draw_learning, lambda *given: draw_class_ap(*given, ["rot"])],
)
def test_an_empty_chart_says_why(figure, draw):
    draw(figure, [])
    assert ">No " in rendered(figure)
