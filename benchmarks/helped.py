"""The window while the background model learns and SAM encodes, on 12 MP photos.

xvfb-run -s "-screen 0 1600x1000x24" python benchmarks/helped.py PHOTOS
"""

import sys
import tempfile
import time
from pathlib import Path

from large import large_photos
from material import orchard, spread
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from windowed import pause, timed, until, window


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        paths = large_photos(Path(sys.argv[1]), Path(scratch, "set"), 60)
        for path in paths[:12]:
            path.with_suffix(".txt").write_text("0 0.5 0.5 0.08 0.1\n0 0.2 0.3 0.06 0.1")
        orchard("import", Path(scratch, "project"), Path(scratch, "set"))
        shown = window()
        shown.open_project(Path(scratch, "project"))
        page, workspace = shown.bench.page("label"), shown.bench.workspace
        workspace.step(12)
        pause(1)
        stalls = [timed(page.suggesting.switch.click), timed(page.click_tool.switch.click)]
        stalls.append(
            until(lambda: page.click_tool.ready and "Learning" in page.suggesting.status.text())
        )
        turns, clicks = [], []

        def turn() -> None:
            workspace.step(1)
            if not page.prefetcher.sharp:
                until(lambda: page.prefetcher.sharp)

        for n in range(40):
            turns.append(timed(turn))
            stalls.append(pause(0.5))
            if n % 4 == 0:
                stalls.append(until(lambda: page.click_tool.ready))
                began, count = time.perf_counter(), len(workspace.history.done)
                QTest.mouseClick(page.canvas, Qt.MouseButton.LeftButton, pos=QPoint(500, 400))
                stalls.append(until(lambda count=count: len(workspace.history.done) > count))
                clicks.append(time.perf_counter() - began)
        print(f"Next photo: {spread(turns)}. A click to its saved box: {spread(clicks)}.")
        print(f"Longest stalls: {[round(1000 * each) for each in sorted(stalls)[-4:]]} ms")
        print(page.suggesting.status.text())
        shown.close()


if __name__ == "__main__":
    main()
