"""The canvas shows outlines, and its edits keep them."""

import numpy as np
import pytest
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest
from support.factories import orchard, photo
from support.user import LEFT, PLAIN

from workbench.domain.outline import Outline
from workbench.project.labels import boxes, classes
from workbench.project.labels.boxes import Box

DIAMOND = Outline.of([[(40, 20), (60, 40), (40, 60), (20, 40)]])


@pytest.fixture
def outlined(user, tmp_path):
    """A diamond on the first photo. The second is twice as large."""
    photo(tmp_path / "in" / "a.jpg", 1)
    photo(tmp_path / "in" / "b.jpg", 2, size=(400, 200))
    orchard("import", tmp_path / "p", tmp_path / "in")
    user.open(tmp_path / "p")
    (rot,) = user.workspace.edit(classes.add, ["rot"], look_again=False)
    user.workspace.edit(
        boxes.add, user.workspace.photo, [Box(DIAMOND.bounds, rot, outline=DIAMOND)]
    )


def has_line_at(user, x, y):
    image, at = user.canvas.grab().toImage(), user.at(x, y)
    colour = QColor(user.workspace.classes[0].colour)
    return any(image.pixelColor(at.x() + step, at.y()) == colour for step in range(-3, 4))


def test_an_outline_is_painted_and_follows_a_drag(user, outlined):
    assert (has_line_at(user, 30, 30), has_line_at(user, 130, 30)) == (True, False)
    QTest.mousePress(user.canvas, LEFT, PLAIN, user.at(40, 40))
    QTest.mouseMove(user.canvas, user.at(140, 40))
    assert (has_line_at(user, 30, 30), has_line_at(user, 130, 30)) == (False, True)
    QTest.mouseRelease(user.canvas, LEFT, PLAIN, user.at(140, 40))
    assert (has_line_at(user, 30, 30), has_line_at(user, 130, 30)) == (False, True)


def test_duplicate_and_paste_keep_outlines(user, outlined):
    user.press("Ctrl+A", "Ctrl+C", "Ctrl+D")
    first, copy = user.canvas.boxes
    shift = np.subtract(copy.corners[:2], first.corners[:2])
    assert shift.all()
    assert np.allclose(copy.outline.polygons[0], DIAMOND.polygons[0] + shift, atol=0.01)
    user.press("D")
    user.see_photo()
    user.press("Ctrl+V")
    assert user.canvas.boxes[0].outline == DIAMOND.scaled(2, 2)
