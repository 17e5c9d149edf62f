"""How well related photos are grouped.

    python benchmarks/grouping.py SET [SET ...]

Each SET is a folder of labelled photos with a split of its own.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from large import photos_in
from material import orchard
from PIL import Image

from workbench.imaging.decode import decode
from workbench.project.dataset import snapshots
from workbench.project.labels import photos
from workbench.project.store.folder import Project

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.altered_copies import altered


def named(folder: Path) -> dict:
    with Project(folder) as project:
        about = photos.details(project, photos.matching(project))
        return {about[p.id].name: p for p in snapshots.split_and_read(project).snapshot.photos}


def copies_crossing(sets: list[Path], scratch: Path) -> None:
    rng, source = np.random.default_rng(7), scratch / "copies"
    source.mkdir()
    originals = [path for each in sets for path in photos_in(each)]
    chosen = rng.choice(len(originals), 400, replace=False)
    for number, index in enumerate(chosen):
        picture = Image.fromarray(decode(originals[index], 1024))
        picture.save(source / f"a{number}.jpg", quality=92)
        if number < 200:
            altered(picture, rng)[0].save(source / f"z{999 - number}.jpg", quality=80)
    for path in photos_in(source):
        path.with_suffix(".txt").write_text("0 .5 .5 .5 .5")
    orchard("import", scratch / "p", source)
    found = named(scratch / "p")
    pairs = [(found[f"a{n}.jpg"], found[f"z{999 - n}.jpg"]) for n in range(200)]
    sizes = Counter(photo.group for name, photo in found.items() if name.startswith("a"))
    print(
        f"Of 200 altered copies, {sum(a.group != b.group for a, b in pairs)} were missed and "
        f"{sum(a.split != b.split for a, b in pairs)} cross the split. Of 400 originals, "
        f"{sum(size for size in sizes.values() if size > 1)} are grouped with another:"
    )
    for group in (group for group, size in sizes.items() if size > 1):
        print(
            "  ",
            *(
                originals[index].name
                for n, index in enumerate(chosen)
                if found[f"a{n}.jpg"].group == group
            ),
        )


def losses(each: Path, scratch: Path) -> None:
    orchard("import", scratch / each.name, each)
    found = named(scratch / each.name)
    lost = {name: photo.group for name, photo in found.items() if photo.split is None}
    print(
        f"{each.name}: {len(lost)} of {sum('train' in name for name in found)} training "
        "photos are left out"
    )
    for name, group in lost.items():
        print("  ", name, *(other for other, p in found.items() if p.group == group and p.split))


def main() -> None:
    sets = list(map(Path, sys.argv[1:]))
    with tempfile.TemporaryDirectory() as scratch:
        copies_crossing(sets, Path(scratch))
        for each in sets:
            losses(each, Path(scratch))


if __name__ == "__main__":
    main()
