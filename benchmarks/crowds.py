"""Times the window with 1,000 boxes on a photo, with 50,000 photos, and previewing 12 MP ones.

xvfb-run -s "-screen 0 1600x1000x24" python benchmarks/crowds.py YOLO_SET
"""

import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from large import large_photos
from material import orchard, spread, swell
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from windowed import pause, timed, until, window

from workbench.domain.photo import Split, Status
from workbench.project.labels.photos import ORDERS, Filter
from workbench.ui.window import Window

LEFT = Qt.MouseButton.LeftButton


def drag_among_many(shown: Window, source: Path, scratch: Path) -> None:
    (photo,) = large_photos(source, scratch / "one", 1)
    photo.with_suffix(".txt").write_text("0 0.5 0.5 0.02 0.02\n1 0.1 0.1 0.02 0.02")
    orchard("import", scratch / "crowded", photo.parent)
    swell(scratch / "crowded", photos=1, boxes=1000)
    shown.open_project(scratch / "crowded")
    page = shown.bench.page("label")
    pause(1)
    canvas, start = page.canvas, page.canvas.rect().center()
    QTest.mousePress(canvas, LEFT, pos=start)
    points = [start + QPoint(2 * step, step) for step in range(1, 150)]
    frames = [timed(partial(QTest.mouseMove, canvas, point)) for point in points]
    saving = timed(partial(QTest.mouseRelease, canvas, LEFT, pos=points[-1]))
    assert shown.bench.workspace.history.done
    print(f"Dragging a box among 1,000: {spread(frames)} a frame; saved in {1000 * saving:.0f} ms")
    zooms = [timed(partial(canvas.zoom, 1.1)) for _ in range(40)]
    print(f"Zooming there: {spread(zooms)} a frame")


def large_project(shown: Window, source: Path, scratch: Path) -> None:
    orchard("import", scratch / "large", source)
    swell(scratch / "large", photos=50_000, boxes=500_000)

    def open_project() -> None:
        shown.open_project(scratch / "large")
        until(lambda: shown.bench.page("label").prefetcher.sharp)

    print(f"Opening 50,000 photos: {timed(open_project):.2f} s to the first one", end=", ")
    print(f"and {timed(partial(shown.bench.show_page, 'photos')):.2f} s more to the grid")
    filters = [Filter(status=Status.DONE), Filter(class_id=2), Filter(split=Split.VAL)]
    filters += [
        Filter(block="row 7"),
        Filter(name="img_12"),
        Filter(name="i"),
        Filter(healthy=True),
    ]
    filters += [Filter(order=order) for order in ORDERS]
    seconds = [timed(partial(shown.bench.workspace.set_filter, each)) for each in filters]
    slowest = filters[int(np.argmax(seconds))]
    print(
        f"Filtering and sorting: {spread(seconds)}; "
        f"at worst {1000 * max(seconds):.0f} ms, for {slowest}"
    )
    bar, frames = shown.bench.page("photos").thumbnails.verticalScrollBar(), []
    for step in range(300):
        frames.append(timed(partial(bar.setValue, 120 * step)))
        pause(0.012)
    print(f"Scrolling the grid: {spread(frames)} a frame")


def augmentation_preview(shown: Window, source: Path, scratch: Path) -> None:
    for number, photo in enumerate(large_photos(source, scratch / "dozen" / "train", 12)):
        photo.with_suffix(".txt").write_text(f"{number % 2} 0.5 0.5 0.3 0.3")
    orchard("import", scratch / "varied", scratch / "dozen")
    shown.open_project(scratch / "varied")
    shown.bench.show_page("dataset")
    view = shown.bench.page("dataset").augmentation

    def redraw(change: Callable[[], object]) -> None:
        before = view.sheet.images
        change()
        until(lambda: view.sheet.images is not before)

    pause(2)
    first = timed(partial(redraw, shown.bench.page("dataset").tabs.buttons["augmentation"].click))
    print(f"Augmentation preview from 12 MP photos: first {1000 * first:.0f} ms", end="")
    for name, slider in (("default", "rotation"), ("everything on", "shear")):
        moves = [partial(view.sliders[slider].setValue, step) for step in range(1, 16)]
        print(f"; {name} {spread([timed(partial(redraw, move)) for move in moves])}", end="")
        for each in set(view.sliders) - {"shear"}:
            view.sliders[each].setValue(view.sliders[each].maximum())
        pause(1)
    print()


def main() -> None:
    shown = window()
    with tempfile.TemporaryDirectory() as scratch:
        drag_among_many(shown, Path(sys.argv[1]), Path(scratch))
        large_project(shown, Path(sys.argv[1]), Path(scratch))
        augmentation_preview(shown, Path(sys.argv[1]), Path(scratch))
        shown.close()


if __name__ == "__main__":
    main()
