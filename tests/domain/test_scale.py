import pytest

from workbench.domain.errors import UserError
from workbench.domain.scale import PRESETS, Scale


def test_a_limit_belongs_to_its_class_and_zero_has_its_own():
    scale = PRESETS["0-5"]
    assert [scale.name_of(each) for each in (0, 0.001, 5, 5.01, 100)] == ["0", "1", "1", "2", "5"]


def test_horsfall_barratt_has_its_published_midpoints():
    scale = PRESETS["horsfall-barratt"]
    midpoints = [0, 1.5, 4.5, 9, 18.5, 37.5, 62.5, 81.5, 91, 95.5, 98.5, 100]
    assert [scale.midpoint(n) for n in range(12)] == midpoints
    assert (scale.name_of(99.9), scale.name_of(100)) == ("11", "12")


@pytest.mark.parametrize("scale", PRESETS.values())
def test_a_midpoint_lies_in_its_class(scale):
    scale.check()
    for position, name in enumerate(scale.names):
        assert scale.position(scale.midpoint(position)) == position == scale.find(f" {name} ")


@pytest.mark.parametrize(
    ("names", "limits", "cause"),
    [
        ("", (), "first class"),
        ("a", (0,), "last class"),
        ("ab", (1, 100), "first class"),
        ("aA", (0, 100), "Two classes"),
        ("a ", (0, 100), "needs a name"),
        ("abcd", (0, 9, 9, 100), "“c”"),
        ("abcd", (0, 100, 100, 100), "“c”"),
        ("abc", (0, float("nan"), 100), "“b”"),
    ],
)
def test_a_faulty_scale_is_refused_with_the_cause(names, limits, cause):
    with pytest.raises(UserError, match=cause):
        Scale(tuple(names), limits).check()
