"""Cuts two classes of a set to a tenth, and gives their test AP50 with and without balancing.

python benchmarks/balancing.py SET CLASS CLASS [any option of `orchard train`]
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from material import orchard

from workbench.domain.photo import Split
from workbench.project.dataset import snapshots
from workbench.project.labels import photos
from workbench.project.store.folder import Project
from workbench.project.store.undo import History


def thin_out(folder: Path, names: list[str]) -> None:
    with Project(folder) as project:
        snapshot = snapshots.split_and_read(project).snapshot
        for kind in map(snapshot.classes.index, names):
            showing = [p.id for p in snapshot.split(Split.TRAIN) if kind in p.boxes.classes]
            shuffled = np.random.default_rng(0).permutation(showing).tolist()
            photos.remove(History(project), shuffled[round(len(showing) / 10) :])


def main() -> None:
    source, first, second, *options = sys.argv[1:]
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch, "project")
        orchard("import", project, source)
        thin_out(project, [first, second])
        for switch in ("--no-balance", "--balance"):
            rows = []
            for seed in range(3):
                run = json.loads(
                    orchard("train", project, switch, "--seed", seed, "--json", *options)
                )
                scored = json.loads(orchard("evaluate", project, run["run"], "--json"))
                rows.append(
                    [*(scored["classes"][n]["ap50"] for n in (first, second)), scored["map50"]]
                )
            columns = zip((first, second, "all classes"), 100 * np.array(rows).T, strict=True)
            print(
                switch,
                *(f"{name} {each.mean():.1f} {each.round(1)};" for name, each in columns),
                flush=True,
            )


if __name__ == "__main__":
    main()
