"""How closely the brush follows on a 12 MP photo, and how long a stroke takes to be saved.

    xvfb-run -s "-screen 0 1920x1080x24" python benchmarks/brushing.py

The outline in hand is a leaf that fills the photo, among 100 outlined lesions.
"""

import tempfile
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from material import drawn_set, orchard, spread
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from windowed import timed, until, window

from workbench.imaging.masks import outline_of
from workbench.project.labels import boxes
from workbench.project.labels.boxes import Box
from workbench.ui.canvas.brush import Tool

WIDTH, HEIGHT = 4000, 3000
LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def ellipse(x: int, y: int, width: int, height: int) -> Box:
    mask = np.zeros((2 * height + 1, 2 * width + 1), np.uint8)
    cv2.ellipse(mask, (width, height), (width, height), 0, 0, 360, (1,), cv2.FILLED)
    outline = outline_of(mask, origin=(x - width, y - height))
    return Box(outline.bounds, 1, outline=outline)


def strokes(canvas, count: int) -> str:
    moves, ends = [], []
    for stroke in range(count):
        path = [QPoint(10 + 6 * n, 300 + 40 * stroke + n % 7) for n in range(60)]
        moves.append(timed(partial(QTest.mousePress, canvas, LEFT, PLAIN, path[0])))
        moves += [timed(partial(QTest.mouseMove, canvas, point)) for point in path]
        ends.append(timed(partial(QTest.mouseRelease, canvas, LEFT, PLAIN, path[-1])))
    return f"a move {spread(moves)}; saving a stroke {spread(ends)}"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        drawn_set(Path(scratch, "photos"), 1, (WIDTH, HEIGHT))
        orchard("import", Path(scratch, "project"), Path(scratch, "photos"))
        shown = window()
        shown.open_project(Path(scratch, "project"))
        workspace, page = shown.bench.workspace, shown.bench.page("label")
        places = np.random.default_rng(0).integers(800, 2200, (100, 2)).tolist()
        outlined = [ellipse(2000, 1500, 1900, 1400), *(ellipse(x, y, 40, 30) for x, y in places)]
        leaf, *_ = workspace.edit(boxes.add, workspace.photo, outlined)
        for name, selected, tool, zoom in (
            ("Erasing from the leaf", [leaf], Tool.ERASER, 1),
            ("Painting a new patch", [], Tool.BRUSH, 1),
            ("Erasing from the leaf, zoomed in", [leaf], Tool.ERASER, 4),
        ):
            page.canvas.zoom(zoom)
            until(lambda: page.prefetcher.sharp)
            page.canvas.select(selected)
            page.canvas.take_tool(tool)
            print(f"{name}: {strokes(page.canvas, 4)}")
        shown.bench.shut_down()


if __name__ == "__main__":
    main()
