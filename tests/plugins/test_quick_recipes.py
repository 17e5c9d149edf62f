import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.painted_photos import QUICK

from workbench.api.detector import DatasetStatistics
from workbench.project.train import planning
from workbench_plugins.detectors.tuning import RANGE_OVERLAP


def planned(medians, longest=4000, work=1, switches=(), **more):
    sizes = np.minimum(np.outer(medians, np.geomspace(0.6, 1.6, 20)), 1)
    statistics = DatasetStatistics(
        200,
        len(medians),
        longest,
        *np.quantile(sizes, (0.1, 0.5, 0.99)),
        work,
        class_sizes=tuple(map(tuple, sizes)),
        **more,
    )
    start = planning.preferred_start(QUICK, statistics)
    request = planning.Request(switches=dict(switches))
    return planning.recipe(QUICK, start.switches, request, statistics)


@pytest.mark.parametrize(
    ("medians", "trunk"),
    [
        ([0.3, 0.4], "dino"),
        ([0.08], "mobilenet"),
        ([0.02, 0.03], "two-views"),
        ([0.5, 0.02, 0.03], "two-views"),
        ([0.3, 0.3, 0.3, 0.3, 0.3, 0.3, 0.3, 0.02], "two-views"),
    ],
)
def test_the_sizes_of_the_classes_choose_the_backbone(medians, trunk):
    assert planned(medians).switches["trunk"] == trunk


def test_tiny_lesions_in_large_photos_stay_visible_and_no_leaf_is_cut_by_tiles():
    recipe = planned([0.5, 0.01])
    assert recipe.size * 0.01 * 0.7 >= 10
    assert recipe.tile is None


def test_outlines_of_organs_and_lesions_are_learned_whatever_their_sizes():
    recipe = planned([0.6, 0.4], organs=(0,), lesions=(1,))
    assert (recipe.switches["severity"], recipe.organs, recipe.lesions) == (True, (0,), (1,))
    assert not planned([0.6, 0.4], switches={"severity": False}, organs=(0,), lesions=(1,)).lesions


@given(
    st.lists(st.floats(0.003, 0.9), min_size=1, max_size=6),
    st.integers(100, 12_000),
    st.floats(0.05, 500),
)
def test_every_box_size_has_a_view_that_can_see_it(medians, longest, work):
    recipe = planned(medians, longest, work)
    assert recipe.window <= recipe.size <= 2048
    if recipe.switches["trunk"] == "two-views":
        large = recipe.switches["large"] / 100
        assert large * recipe.switches["overview"] >= 39
        assert RANGE_OVERLAP > 1 > recipe.overview_share > 0
