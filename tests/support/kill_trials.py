"""Kills a process that edits and imports, and checks what is left.

For many trials, in `tests/`: python -m support.kill_trials 100
"""

import hashlib
import json
import random
import subprocess
import sys
import tempfile
import threading
import time
from itertools import count
from pathlib import Path

from support.factories import contents, details, orchard, yolo_set
from workbench.project.exchange.importing import plan, sources, store
from workbench.project.labels import boxes
from workbench.project.labels.boxes import Box
from workbench.project.store.folder import Project
from workbench.project.store.undo import History


def edit_until_killed(folder, source, seed):
    """Prints what photo 1 is about to hold before each edit, and `saved` once it does."""
    project, rng = Project(folder), random.Random(seed)
    history = History(project)

    def importing():
        with sources.open_sources([source]) as found:
            store.store(project, plan.make(project, found))

    threading.Thread(target=importing).start()
    past, future = [[list(box.corners) for box in boxes.on_photo(project, 1)]], []
    print(json.dumps(past[-1]), "saved", sep="\n", flush=True)
    for _ in count():
        ids, new = [box.id for box in boxes.on_photo(project, 1)], [rng.randrange(90), 1, 99, 99.5]
        act, now = rng.choice(["add", "move", "delete", "undo", "redo"]), past[-1]
        if act == "undo" and len(past) > 1:
            future.append(past.pop())
            edit = history.undo
        elif act == "redo" and future:
            past.append(future.pop())
            edit = history.redo
        else:
            future.clear()
            if act == "move" and ids and new != now[-1]:
                after, edit = [*now[:-1], new], lambda: boxes.move(history, 1, {ids[-1]: new})
            elif act == "delete" and ids:
                after, edit = now[1:], lambda: boxes.delete(history, ids[:1])
            else:
                after, edit = [*now, new], lambda: boxes.add(history, 1, [Box(new, 1)])
            past.append(after)
        print(json.dumps(past[-1]), flush=True)
        edit()
        print("saved", flush=True)


def kill_and_check(scratch, seed):
    """Gives how many photos the import had brought in."""
    folder, source = scratch / f"project {seed}", scratch / "source"
    if not source.exists():
        yolo_set(source, 200)
    orchard("import", folder, source / "IMG_0.jpg")
    command = [sys.executable, "-m", "support.kill_trials", str(folder), str(source), str(seed)]
    with subprocess.Popen(
        command, cwd=Path(__file__).parents[1], stdout=subprocess.PIPE, text=True
    ) as process:
        said = process.stdout.readline() + process.stdout.readline()
        time.sleep(random.Random(seed).uniform(0, 0.6))
        assert process.poll() is None
        process.kill()
        *lines, _ = (said + process.stdout.read()).split("\n")
    possible = [json.loads(line) for line in lines[-3:] if line != "saved"]
    with Project(folder) as project, project.reading() as db:
        assert db.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"
        assert not db.exec_driver_sql("PRAGMA foreign_key_check").all()
    found = contents(folder)
    held = [list(box[1:]) for box in found.pop("IMG_0.jpg")[1]]
    assert held in (possible[-1:] if lines[-1] == "saved" else possible)
    assert all(status == "done" and len(drawn) == 1 for status, drawn in found.values())
    for photo in details(folder).values():
        assert hashlib.sha256(photo.path.read_bytes()).hexdigest().startswith(photo.path.stem)
    return len(found)


if __name__ == "__main__":
    if len(sys.argv) > 2:
        edit_until_killed(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]))
    with tempfile.TemporaryDirectory() as temporary:
        arrived = [kill_and_check(Path(temporary), seed) for seed in range(int(sys.argv[1]))]
    print(
        f"{len(arrived)} kills lost nothing; {sum(n < 199 for n in arrived)} cut an import short."
    )
