"""Times the import of 1,000 and of 10,000 labelled 640-pixel photos, and the window's stalls.

xvfb-run -s "-screen 0 1600x1000x24" python benchmarks/importing.py PHOTOS
"""

import sys
import tempfile
import time
from pathlib import Path

from material import different_photos, orchard
from windowed import until, window

from workbench.project.folder import Project


def main() -> None:
    shown = window()
    with tempfile.TemporaryDirectory() as scratch:
        for count in (1_000, 10_000):
            folder = Path(scratch, str(count))
            for path in different_photos(Path(sys.argv[1]), folder / "set" / "images", count):
                (folder / "set" / "labels").mkdir(exist_ok=True)
                rows = "".join(f"{n % 3} 0.{n} 0.5 0.1 0.2\n" for n in range(1, 10))
                (folder / "set" / "labels" / f"{path.stem}.txt").write_text(rows)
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
        shown.close()


if __name__ == "__main__":
    main()
