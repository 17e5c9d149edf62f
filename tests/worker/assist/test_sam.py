from pathlib import Path

import numpy as np

from workbench.jobs.job import Region
from workbench.worker.assist.sam import Sam


class GivenMasks(Sam):
    """What follows the network, without the seconds that loading and encoding take."""

    def __init__(self, masks):
        self.masks = masks

    def _masks(self, embeddings, points, labels):
        return self.masks, [0.9, 0.8, 0.7]


def test_a_click_gives_outlines_in_photo_pixels_without_specks():
    masks = np.zeros((3, 512, 512), bool)
    masks[0, 100:200, 100:150] = masks[0, 150:200, 150:300] = True  # An L.
    masks[0, 500:503, 500:503] = True
    region = Region(Path(), (1000, 50, 1000 + 1024, 50 + 256))
    boxes = GivenMasks(masks).outlines(region, [], [(1250, 110, True)], ())
    assert boxes.xyxy.tolist() == [[1200, 100, 1600, 150]]
    ((polygon,),) = (outline.polygons for outline in boxes.outlines)
    corners = {(1200, 100), (1300, 100), (1300, 125), (1600, 125), (1600, 150), (1200, 150)}
    assert set(map(tuple, polygon.tolist())) == corners
