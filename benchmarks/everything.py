"""Times every command and every page, on the drawn sample and on 4,000 photos.

xvfb-run -s "-screen 0 1600x1000x24" python benchmarks/everything.py
"""

import tempfile
import time
from collections import defaultdict
from functools import partial
from pathlib import Path

from material import orchard, swell
from windowed import timed, until, window

from workbench.ui.chart import Chart
from workbench.ui.tasks import TaskBar
from workbench.ui.widgets import Tabs
from workbench.ui.workbench import PAGES

SMALL_RUN = "--detector", "gfcd-yoloxs", "--size", 96, "--minutes", 0.15


def commands(project: Path) -> dict[str, float]:
    out, seconds = project.with_name(f"{project.name} out"), {}
    for name, *words in (
        ("check", project),
        ("export-labels", project, out / "labels", "--format", "coco"),
        ("train", project, *SMALL_RUN),
        ("runs", project),
        ("evaluate", project, 1),
        ("export", project, 1, out / "m.onnx"),
        ("detect", out / "m.onnx", out / "labels/images/test", "--out", out, "--confidence", 0.01),
        ("rival", project, "File", out / "detections.csv"),
        ("compare", project, 1, 2),
        ("compare --report", project, 1, 2, "--report", out / "r.html"),
        ("pack", project, out / "packed", *SMALL_RUN),
    ):
        began = time.perf_counter()
        orchard(name.split()[0], *words)
        seconds[name] = time.perf_counter() - began
    return seconds


def pages(shown, project: Path) -> dict[str, tuple[float, float]]:
    """For each: the seconds until all is drawn, and the longest stall among them."""

    def at_rest() -> bool:
        charts = (c for c in shown.findChildren(Chart) if c.isVisible() and c._draw)
        return not any(bar.busy for bar in shown.findChildren(TaskBar)) and all(
            c.current for c in charts
        )

    def wait(act) -> tuple[float, float]:
        began = time.perf_counter()
        stall = max(timed(act), until(at_rest))
        return time.perf_counter() - began, stall

    seconds = {"Open": wait(partial(shown.open_project, project))}
    for name in PAGES:
        seconds[name] = wait(partial(shown.bench.show_page, name))
        for tabs in shown.bench.page(name).findChildren(Tabs):
            for title, tab in list(tabs.buttons.items())[1:]:
                seconds[f"{name}, {title}"] = wait(tab.click)
    return seconds


def main() -> None:
    shown, rows = window(), defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        for count in (80, 4000):
            project = Path(scratch, str(count))
            orchard("sample", project)
            if count > 80:
                swell(project, photos=count, boxes=10 * count, side=0.1)
            for name, seconds in commands(project).items():
                rows[f"`{name}`"].append(f"{seconds:.1f} s")
            for name, (seconds, stall) in pages(shown, project).items():
                rows[name].append(f"{seconds:.2f} s ({1000 * stall:.0f} ms)")
            shown.close_project()
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
