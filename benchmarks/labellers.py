"""Times this window beside labelme and X-AnyLabeling, from outside: keys in, pixels out.

    python benchmarks/labellers.py PHOTOS --labelme BIN --xanylabeling BIN

It needs Xvfb and openbox. Each peer belongs in an environment of its own.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
from large import large_photos
from material import ORCHARD, orchard, spread
from PIL import Image
from Xlib import XK, X, display
from Xlib.ext import xtest

SCREEN = ":77"
SPOT = (620, 480)
MARK = (255, 0, 255)
FULL_SCREEN = """<openbox_config xmlns="http://openbox.org/3.4/rc"><applications>
<application type="normal"><maximized>yes</maximized><decor>no</decor></application>
</applications></openbox_config>"""


@contextmanager
def running(command: list[str], home: Path) -> Iterator[psutil.Process]:
    env = os.environ | {"DISPLAY": SCREEN, "HOME": str(home), "QT_QPA_PLATFORM": "xcb"}
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, env=env, stdout=quiet, stderr=quiet) as process:
        try:
            yield psutil.Process(process.pid)
        finally:
            process.terminate()


class Screen:
    def __init__(self) -> None:
        self.display = display.Display(SCREEN)

    def spot(self) -> bytes:
        return self.display.screen().root.get_image(*SPOT, 32, 32, X.ZPixmap, 2**32 - 1).data

    def shows_mark(self) -> bool:
        return np.allclose(np.frombuffer(self.spot(), np.uint8)[:3], MARK, atol=12)

    def press_next(self) -> None:
        key = self.display.keysym_to_keycode(XK.XK_d)
        for event in (X.KeyPress, X.KeyRelease):
            xtest.fake_input(self.display, event, key)
        self.display.sync()

    def until_next(self, watch: float) -> float:
        """Seconds until the spot has the pixels that it keeps, so a blurred stand-in is no gain."""
        last, pressed, changed = self.spot(), time.perf_counter(), None
        self.press_next()
        while changed is None or time.perf_counter() < max(pressed + watch, changed + watch / 4):
            if (seen := self.spot()) != last:
                last, changed = seen, time.perf_counter()
            if time.perf_counter() > pressed + 10:
                raise TimeoutError("The next photo never came.")
            time.sleep(0.001)
        return changed - pressed


def measure(command: list[str], home: Path, screen: Screen, photos: int) -> str:
    launches = []
    for attempt in range(5):  # The first fills the disk cache and compiles the modules.
        while screen.shows_mark():
            time.sleep(0.05)
        began = time.perf_counter()
        with running(command, home) as process:
            while not screen.shows_mark():
                if time.perf_counter() > began + 60:
                    raise TimeoutError("The first photo never came.")
                time.sleep(0.005)
            launches.append(time.perf_counter() - began)
            if attempt < 4:
                continue
            time.sleep(2)
            steps = [screen.until_next(0.5) for _ in range(24)]
            memory = [process.memory_info().rss / 1e6]
            hurried = [screen.until_next(0) for _ in range(photos - 25)]
            memory.append(process.memory_info().rss / 1e6)
    return (
        f"next photo {spread(steps)}; without a pause {spread(hurried)}; launch "
        f"{statistics.median(launches[1:]):.2f} s; {memory[0]:.0f} MB after 25 photos, "
        f"{memory[1]:.0f} MB after {photos}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--labelme")
    parser.add_argument("--xanylabeling")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        first, *_ = large_photos(arguments.photos, home / "photos", 500)
        with Image.open(first) as marked:
            marked.paste(MARK, (1000, 1000, 3000, 2000))
            marked.save(first, quality=92)
        orchard("import", home / "project", home / "photos")
        (home / "rc.xml").write_text(FULL_SCREEN)
        folder = str(home / "photos")
        contenders = {"Orchard Workbench": ([*ORCHARD, str(home / "project")], 500)}
        if arguments.labelme:
            contenders["labelme"] = [arguments.labelme, folder], 40
        if arguments.xanylabeling:
            options = ["--no-auto-update-check", "--filename", folder]
            contenders["X-AnyLabeling"] = [arguments.xanylabeling, *options], 40
        with running(["Xvfb", SCREEN, "-screen", "0", "1600x1000x24", "-noreset"], home):
            time.sleep(1)
            with running(["openbox", "--config-file", str(home / "rc.xml")], home):
                time.sleep(1)
                screen = Screen()
                for name, (command, photos) in contenders.items():
                    print(f"{name}: {measure(command, home, screen, photos)}", flush=True)


if __name__ == "__main__":
    main()
