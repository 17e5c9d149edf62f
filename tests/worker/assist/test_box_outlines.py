"""What follows the network, without the seconds that loading it takes."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

from workbench.imaging.polygons import union_area
from workbench.worker.assist.box_outlines import propose

BOX = np.array([80.0, 40.0, 120.0, 80.0])
SPOT_AREA = np.pi * 20**2


class GivenShapes:
    """Each shape takes a cell's offsets from the box's centre, and gives its logit."""

    def __init__(self, *shapes):
        self.shapes = shapes

    def box_logits(self, crop, corners):
        cells = (np.indices((len(crop) // 4,) * 2)[::-1].T + 0.5) * 4 / len(crop)
        x, y = ((cells - corners.mean(axis=0)) / np.ptp(corners, axis=0) * 2).T
        return np.array([shape(x, y) for shape in self.shapes], np.float32), [0.9, 0.8, 0.8]


def disc(radius):
    return lambda x, y: 6 * (radius - np.hypot(x, y))


def ground(x, y):
    return 6 * (1 - np.maximum(abs(x), abs(y)))


@pytest.fixture
def spot(tmp_path):
    made = Image.new("RGB", (200, 120), "#3c8c3c")
    ImageDraw.Draw(made).ellipse((80, 40, 119, 79), fill="#6b3410")
    made.save(tmp_path / "spot.png")
    return tmp_path / "spot.png"


@pytest.mark.parametrize(
    "shapes",
    [(disc(0.85), disc(0.3), disc(0.2)), (disc(-1),) * 3, (disc(9),) * 3],
    ids=["too small", "nothing", "the whole leaf"],
)
def test_colours_put_a_lesions_edge_right(spot, shapes):
    outline = propose(GivenShapes(*shapes), spot, BOX, lesion=True)
    assert outline.proposed
    assert union_area(outline) == pytest.approx(SPOT_AREA, rel=0.1)


def test_an_organ_is_not_the_ground_of_a_loose_box_and_has_no_holes(spot):
    def ring(x, y):
        return np.minimum(disc(0.8)(x, y), -disc(0.3)(x, y))

    loose = BOX + (-5, -5, 5, 5)
    outline = propose(GivenShapes(ground, disc(0.2), ring), spot, loose, lesion=False)
    assert union_area(outline) == pytest.approx(SPOT_AREA, rel=0.05)


@pytest.mark.parametrize("box", [(199.6, 119.6, 200, 120), (0, 0, 200, 120), (0, 50, 200, 50.5)])
def test_any_box_gets_an_outline_within_it(spot, box):
    x1, y1, x2, y2 = propose(GivenShapes(*[disc(1)] * 3), spot, np.array(box), lesion=True).bounds
    assert box[0] <= x1 < x2 <= box[2]
    assert box[1] <= y1 < y2 <= box[3]
