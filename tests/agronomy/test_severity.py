"""Severity from masks that are drawn by hand, and from outlines."""

import cv2
import numpy as np
import pytest

from workbench.agronomy.organs import learned_roles
from workbench.agronomy.severity import is_outlined, measure_severity, severity_of_outlines
from workbench.domain.boxes import Boxes
from workbench.domain.classes import ClassKind, ClassRole
from workbench.domain.outline import Outline
from workbench.imaging.letterbox import Resized

LEAF, RUST, SCAB, BUNCH, ROT = range(5)
ROLES = (
    ClassRole(ClassKind.ORGAN, "leaf"),
    ClassRole(ClassKind.LESION, "leaf"),
    ClassRole(ClassKind.LESION, "Leaf"),
    ClassRole(ClassKind.HEALTHY, "bunch"),
    ClassRole(ClassKind.LESION, "bunch"),
)
SIZE = 400


def measure(painted, detected, scale=1, roles=ROLES, scores=None):
    """Both are (class, corners) in the network's input. Each organ gets its own shade."""
    planes, pixels = np.zeros((6, SIZE, SIZE), np.float32), np.zeros((SIZE, SIZE, 3), np.uint8)
    for n, (index, (x1, y1, x2, y2)) in enumerate(painted):
        planes[0 if index in (LEAF, BUNCH) else 1 + index, y1:y2, x1:x2] = 1
        pixels[y1:y2, x1:x2] = 60 + 30 * n
    masks = np.array(
        [cv2.resize(each, (100, 100), interpolation=cv2.INTER_AREA) for each in planes]
    )
    boxes = Boxes.of([corners for _, corners in detected], [index for index, _ in detected])
    boxes = Boxes.of(boxes.xyxy, boxes.classes, scores=scores)
    photo = Resized(pixels, SIZE * scale, SIZE * scale)
    return measure_severity(masks, boxes.scaled(scale, scale), roles, photo, 0.5)


def outlined(shapes):
    outlines = [Outline.of([[x1, y1, x2, y1, x2, y2, x1, y2]]) for _, (x1, y1, x2, y2) in shapes]
    return Boxes.of([each for _, each in shapes], [index for index, _ in shapes], outlines=outlines)


def near(value):
    return pytest.approx(value, rel=0.03)


ONE = [(LEAF, (0, 0, 200, 200)), (RUST, (40, 40, 80, 80))]


def test_areas_are_in_the_photos_pixels():
    found = measure(ONE, ONE, scale=10)
    (leaf,) = found.organs
    assert (leaf.corners, leaf.area) == ((0, 0, 2000, 2000), near(4e6))
    assert leaf.percent == found.percent == found.percent_of(RUST) == near(4)
    assert (found.percent_of(SCAB), found.percent_of(ROT)) == (0, None)


def test_overlapping_leaves_keep_their_own_lesions():
    shapes = [
        *[(LEAF, (0, 0, 200, 200)), (LEAF, (120, 120, 320, 320))],
        *[(RUST, (20, 20, 60, 60)), (SCAB, (132, 132, 152, 152))],
    ]
    below, above = measure(shapes, shapes).organs
    assert (below.percent_of(RUST), below.percent_of(SCAB)) == (near(1600 / 336), 0)
    assert (above.percent_of(RUST), above.percent_of(SCAB)) == (0, near(1))


def test_a_missed_leaf_neither_dilutes_nor_inflates():
    missed = [(LEAF, (240, 0, 400, 400)), (RUST, (280, 40, 360, 120))]
    found = measure(ONE + missed, [*ONE, missed[1]])
    assert (found.percent, found.apart[RUST]) == (near(4), near(6400))


def test_a_faint_leaf_counts_only_with_pixels_of_its_own():
    second, again, empty = (
        (LEAF, each) for each in ((240, 0, 400, 160), (0, 0, 120, 220), (0, 240, 160, 400))
    )
    found = measure([*ONE, second], [*ONE, second, again, empty], scores=(0.9, 0.9, 0.2, 0.3, 0.3))
    assert [each.corners for each in found.organs] == [ONE[0][1], second[1]]


def test_a_box_without_pixels_is_no_organ():
    assert len(measure(ONE, [*ONE, (LEAF, (240, 240, 400, 400))]).organs) == 1
    assert measure([], ONE).percent is None
    assert measure(ONE, []).percent is None


def test_a_leaf_that_a_twig_cuts_in_two_is_one():
    halves = [(LEAF, (0, 0, 120, 200)), (LEAF, (128, 0, 208, 200)), (RUST, (140, 40, 180, 80))]
    found = measure(halves, [(LEAF, (0, 0, 208, 200)), halves[2]])
    assert [leaf.percent for leaf in found.organs] == [near(4)]


def test_a_speck_needs_a_detection_and_a_large_region_does_not():
    leaf, speck = (LEAF, (0, 0, 400, 400)), (SCAB, (300, 300, 308, 308))
    assert measure([leaf, speck], [leaf]).percent == 0
    assert measure([leaf, speck], [leaf, speck]).percent > 0
    found = measure([leaf, speck, (RUST, (0, 0, 200, 200))], [leaf])
    assert (found.percent_of(RUST), found.percent_of(SCAB)) == (near(25), 0)


def test_a_lesion_has_the_class_of_its_detection():
    found = measure([*ONE, (SCAB, (80, 40, 120, 80))], [ONE[0], (SCAB, (40, 40, 120, 80))])
    assert (found.percent_of(RUST), found.percent_of(SCAB)) == (0, near(8))


def test_a_lesion_is_a_share_of_its_own_organ_only():
    bunch = [(BUNCH, (240, 0, 340, 100)), (ROT, (240, 0, 280, 100)), (RUST, (300, 20, 320, 40))]
    for found in (
        measure(ONE + bunch, ONE + bunch),
        severity_of_outlines(outlined(ONE + bunch), ROLES, SIZE, SIZE),
    ):
        assert (found.percent_of(RUST), found.percent_of(ROT)) == (near(4), near(40))
        assert found.apart[RUST] == near(400)


def test_a_class_that_was_not_learned_so_has_no_severity():
    roles = learned_roles(ROLES, organs=[LEAF], lesions=[SCAB, BUNCH])
    found = measure(ONE, ONE, roles=roles)
    assert (found.percent, found.percent_of(RUST)) == (0, None)


@pytest.mark.parametrize("scale", [1, 10])
def test_outlines_count_once_and_lesions_belong_to_the_area(scale):
    shapes = [(LEAF, (0, 0, 100, 100)), (RUST, (0, 0, 20, 20)), (RUST, (10, 0, 30, 20))]
    boxes = outlined([*shapes, (SCAB, (80, 0, 110, 10))]).scaled(scale, scale)
    (leaf,) = severity_of_outlines(boxes, ROLES, SIZE * scale, SIZE * scale).organs
    assert leaf.area / scale**2 == pytest.approx(10_100, rel=0.002)
    assert np.divide(leaf.lesion_areas, scale**2) == near([0, 600, 300, 0, 0])
    assert is_outlined(boxes, ROLES)
    assert not is_outlined(Boxes.joined([boxes, Boxes.of([(0, 0, 5, 5)], [RUST])]), ROLES)
