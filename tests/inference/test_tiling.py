import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from workbench.domain.boxes import iou
from workbench.inference import tiling


def seeing(pixels):
    """A perfect detector: a box for each patch that it sees, whole or cut."""
    _, _, detected, _ = cv2.connectedComponentsWithStats(np.ascontiguousarray(pixels[..., 0]))
    corners = np.hstack([detected[1:, :2], detected[1:, :2] + detected[1:, 2:4]])
    return corners.astype(np.float32), np.full((len(corners), 1), 0.9, np.float32)


@given(st.integers(0, 999), st.integers(200, 900), st.integers(200, 900))
def test_no_object_is_doubled_or_halved_at_a_seam(seed, width, height):
    rng, pixels = np.random.default_rng(seed), np.zeros((height, width, 3), np.uint8)
    for x in range(rng.integers(30), width, 75):
        for y in range(rng.integers(30), height, 75):
            pixels[y : y + rng.integers(5, 58), x : x + rng.integers(5, 58)] = 255
    tiles = tiling.cut_tiles(pixels, 256)
    assert len({part.pixels.shape for part in tiles}) == 1
    detected = tiling.merge_tiles(tiles, [seeing(part.pixels) for part in tiles], 0.25, 0.5)
    target, _ = seeing(pixels)
    assert len(detected) == len(target)
    assert (iou(target.astype(float), detected.xyxy).max(axis=1) > 0.99).all()
