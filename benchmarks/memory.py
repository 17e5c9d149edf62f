"""Peak memory of the one click on 2,000 photos of 12 MP.

    python benchmarks/memory.py PHOTOS SHARE [any option of `orchard train`]

SHARE is a box's side as a share of the photo's: 0.3 for leaves, 0.015 for lesions.
"""

import os
import sys
import tempfile
from pathlib import Path

from accuracy import train
from large import large_photos
from material import orchard, swell
from sqlalchemy import select

from workbench.project.store.folder import Project
from workbench_db.tables import photos


def main() -> None:
    source, share, *options = sys.argv[1:]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "project")
        for number, path in enumerate(large_photos(Path(source), Path(scratch, "set"), 12)):
            path.with_suffix(".txt").write_text(f"{number % 2} 0.5 0.5 {share} {share}")
        orchard("import", folder, Path(scratch, "set"))
        swell(folder, photos=2000, boxes=8000, side=float(share))
        with Project(folder) as project, project.writing() as db:  # No cache may see them as one.
            for photo, file in db.execute(select(photos.c.id, photos.c.file)).all():
                os.link(project.photos / file, project.photos / f"{photo}.jpg")
                db.execute(photos.update().where(photos.c.id == photo).values(file=f"{photo}.jpg"))
        run, seconds, memory = train(folder, *options)
        cached = sum(path.stat().st_size for path in (folder / "cache").rglob("*.npy"))
    print(
        f"{run['plan']} {seconds:.0f} s, {memory:.1f} GB of memory, {cached / 1e9:.1f} GB on disk"
    )


if __name__ == "__main__":
    main()
