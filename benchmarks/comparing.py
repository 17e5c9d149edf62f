"""The verdict's honesty and speed in simulation, and the Compare page on 1,000 test photos.

PYTHONPATH=tests xvfb-run python benchmarks/comparing.py honesty|speed
"""

import contextlib
import io
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from material import spread
from pycocotools.cocoeval import COCOeval
from support.coco import as_coco
from support.simulation import compared, scenes, share_called_different, simulate_detections
from windowed import timed, until, window

from workbench.project.store.folder import Project
from workbench.project.train.scoring import Evaluation


def honesty() -> None:
    for count, burst in ((15, 1), (40, 1), (40, 3), (150, 1)):
        rate = share_called_different(600, (1.5, 1.5), count, burst)
        print(f"Equal models on {count} scenes × {burst}: called different in {rate:.1%}")
    print(f"A better one on 40 scenes: found in {share_called_different(100, (1, 2), 40):.0%}")


def speed() -> None:
    rng = np.random.default_rng(0)
    photos = scenes(rng, 1000)
    found = [simulate_detections(rng, photos, skill, strays=97) for skill in (2.5, 3)]
    began = time.perf_counter()
    comparison = compared(photos, *found)
    print(f"{comparison.verdict} {time.perf_counter() - began:.2f} s")
    seconds = 0.0
    with contextlib.redirect_stdout(io.StringIO()):
        for each in found:
            peer = COCOeval(
                as_coco(photos, [p.boxes for p in photos]), as_coco(photos, each), "bbox"
            )
            peer.params.areaRng, peer.params.maxDets = peer.params.areaRng[:1], [100]
            began = time.perf_counter()
            peer.evaluate()
            peer.accumulate()
            seconds += time.perf_counter() - began
    print(f"pycocotools, without size groups: {seconds:.2f} s")

    with tempfile.TemporaryDirectory() as scratch:
        Project.create(Path(scratch)).close()
        shown = window()
        shown.open_project(Path(scratch))
        shown.bench.show_page("compare")
        page = shown.bench.page("compare")
        until(lambda: not page.bar.busy)
        page.display(page._content)
        page._show((Evaluation(None, (), (), (), ()), comparison))
        for name in ("f1_curves", "confusion", "errors"):
            page.tabs.buttons[name].click()
            view, figures, charts = page.panels[name], [], []
            drawn = partial(until, lambda view=view: not view.bar.busy and view.chart.current)
            drawn()
            for value in range(30, 90, 4):
                figures.append(timed(partial(page.confidence.setValue, value)))
                charts.append(figures[-1] + timed(drawn))
            print(f"The slider on {name}: figures {spread(figures)}; chart {spread(charts)}")
        shown.close()


if __name__ == "__main__":
    {"honesty": honesty, "speed": speed}[sys.argv[1]]()
