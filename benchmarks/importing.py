"""Times the import of 1,000 and of 10,000 labelled 640-pixel photos, the window's stalls,
and the grouping of up to 20,000.

xvfb-run -s "-screen 0 1600x1000x24" python benchmarks/importing.py PHOTOS
"""

import sys
import tempfile
import time
from pathlib import Path

from material import different_photos, orchard
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from windowed import until, window

from workbench.domain.progress import no_progress
from workbench.project.dataset.relations import update_groups
from workbench.project.store.folder import Project
from workbench_db import tables


def grouping(folder: Path) -> str:
    """From nothing, as an import would do it."""
    with Project(folder) as project:
        with project.writing() as db:
            count = db.execute(tables.photos.update().values(group_id=None)).rowcount
        began = time.perf_counter()
        update_groups(project, no_progress)
    return f"Grouping {count:,} photos: {time.perf_counter() - began:.1f} s"


def labelled_set(source: Path, folder: Path, numbers: range) -> Path:
    (folder / "labels").mkdir(parents=True)
    rows = "".join(f"{n % 3} 0.{n} 0.5 0.1 0.2\n" for n in range(1, 10))
    for path in different_photos(source, folder / "images", numbers):
        (folder / "labels" / f"{path.stem}.txt").write_text(rows)
    return folder


def accept_dialog() -> None:
    """An import asks for the kinds of new classes."""
    if dialog := QApplication.activeModalWidget():
        dialog.accept()


def main() -> None:
    shown = window()
    answers = QTimer(shown, interval=20)
    answers.timeout.connect(accept_dialog)
    answers.start()
    with tempfile.TemporaryDirectory() as scratch:
        for count in (1_000, 10_000):
            folder = Path(scratch, str(count))
            labelled_set(Path(sys.argv[1]), folder / "set", range(count))
            began = time.perf_counter()
            orchard("import", folder / "by command", folder / "set")
            print(f"{count:,} photos: {time.perf_counter() - began:.1f} s by command", end=", ")

            Project.create(folder / "by window").close()
            shown.open_project(folder / "by window")
            bench, began = shown.bench, time.perf_counter()
            bench.importer.add([folder / "set"])
            stalls = [until(lambda bench=bench: bench.workspace.shown)]
            first = time.perf_counter() - began
            stalls.append(until(lambda bench=bench: not bench.importer.busy))
            print(
                f"{time.perf_counter() - began:.1f} s in the window; first photo after "
                f"{first:.1f} s; longest stall {1000 * max(stalls):.0f} ms"
            )
            print(grouping(folder / "by command"), flush=True)
        shown.close()
        more = labelled_set(Path(sys.argv[1]), folder / "more", range(10_000, 20_000))
        orchard("import", folder / "by command", more)
        print(grouping(folder / "by command"))


if __name__ == "__main__":
    main()
