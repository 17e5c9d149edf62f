"""Times every command and every page action, on 60 photos of 12 MP and on 3,000 of 3 MP.

xvfb-run -s "-screen 0 1600x1000x24" python benchmarks/everything.py FOLDER [commands|window] [N]

FOLDER keeps the photos, and the projects that `commands` leaves for `window`. N picks one size.
"""

import shutil
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from material import drawn_set, orchard
from windowed import pause, timed, until, window

from workbench.domain.photo import Status
from workbench.project.dataset import splitting
from workbench.project.labels import boxes, classes, photos
from workbench.ui.chart import Chart
from workbench.ui.pages.registry import PAGES
from workbench.ui.tasks import TaskBar
from workbench.ui.widgets import Tabs

SIZES = {60: (4000, 3000), 3000: (2000, 1500)}


def commands(source: Path, project: Path) -> None:
    out = project.with_name(f"{project.name} out")
    for folder in (project, out):
        shutil.rmtree(folder, ignore_errors=True)
    tested, model = out / "labels/images/test", out / "m.onnx"
    for name, *words in (
        ("import", project, source),
        ("check", project),
        ("export-labels", project, out / "labels", "--format", "coco"),
        ("train, for 30 s", project, "--minutes", 0.5),
        ("train GFCD-YOLOXS, for 30 s", project, "--minutes", 0.5, "--detector", "gfcd-yoloxs"),
        ("runs", project),
        ("evaluate quick", project, 1),
        ("evaluate GFCD-YOLOXS", project, 2),
        ("evaluate again", project, 1),
        ("export", project, 1, model),
        ("export --int8", project, 1, out / "int8.onnx", "--int8"),
        ("detect --report", model, tested, "--out", out, "--report", "--project", project),
        ("rival", project, "File", out / "detections.csv"),
        ("compare", project, 1, 2, 3),
        ("compare --report", project, 1, 2, "--report", out / "r.html"),
        ("pack", project, out / "packed"),
        ("suggest", project),
        ("review", project),
    ):
        began = time.perf_counter()
        orchard(name.split()[0].rstrip(","), *words)
        print(f"| {name} | {time.perf_counter() - began:.1f} s |", flush=True)


def actions(shown, project: Path) -> Iterator[tuple[str, Callable[[], object]]]:
    yield "Open", partial(shown.open_project, project)
    bench, space = shown.bench, shown.bench.workspace
    first, second = (each.id for each in space.classes[:2])
    edits = {
        "label": {
            "next photo": partial(space.step, 1),
            "a box": lambda: space.edit(boxes.add, space.photo, [boxes.Box((9, 9, 99, 99), first)]),
            "merge classes": partial(space.edit, classes.merge, first, second),
        },
        "photos": {
            "reopen all": partial(space.edit, photos.set_status, space.shown, Status.IN_PROGRESS),
            "set every block": partial(space.edit, photos.set_places, space.shown, {"block": 0}),
        },
        "dataset": {
            "split again": partial(space.edit, splitting.split_again, splitting.Scheme(seed=1))
        },
    }
    for name in (page.id for page in PAGES):
        yield name, partial(bench.show_page, name)
        for title, edit in edits.get(name, {}).items():
            done = len(space.history.done)
            yield f"{name}: {title}", edit
            if len(space.history.done) > done:
                yield f"{name}: undo that", space.undo
        for tabs in bench.page(name).findChildren(Tabs):
            for title, tab in list(tabs.buttons.items())[1:]:
                yield f"{name}: {title}", tab.click


def pages(shown, project: Path) -> None:
    """For each action: the seconds until all is drawn, and the longest stall among them."""

    def at_rest() -> bool:
        charts = (c for c in shown.findChildren(Chart) if c.isVisible() and c._draw)
        working = any(bar.busy for bar in shown.findChildren(TaskBar))
        return not working and all(chart.current for chart in charts)

    for name, act in actions(shown, project):
        began = time.perf_counter()
        stall = max(timed(act), until(at_rest))
        print(f"| {name} | {time.perf_counter() - began:.2f} s ({1000 * stall:.0f} ms) |")
        pause(3 if name == "Open" else 0)  # A look at the first photo.
    shown.close_project()


def main(folder: str, part: str = "", only: str = "") -> None:
    shown = window() if part != "commands" else None
    for count in [int(only)] if only else SIZES:
        source, project = Path(folder, f"{count} photos"), Path(folder, str(count))
        if not source.exists():
            drawn_set(source, count, SIZES[count])
        print(f"{count:,} photos")
        if part != "window":
            commands(source, project)
        if shown:
            pages(shown, project)


if __name__ == "__main__":
    main(*sys.argv[1:])
