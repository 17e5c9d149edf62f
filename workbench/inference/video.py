"""Reads a video's frames, and writes them again with their boxes."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from workbench.domain.files import remove
from workbench.imaging.decode import UnreadablePhoto, fit_size
from workbench.imaging.problems import Reason

# OpenCV reads these as it loads. A playlist that poses as a video must not reach the network.
os.environ["OPENCV_FFMPEG_CAPTURE_OPTIONS"] = "protocol_whitelist;file"
os.environ["OPENCV_FFMPEG_LOGLEVEL"] = "-8"
os.environ["OPENCV_LOG_LEVEL"] = "SILENT"

import cv2

_MAX_LENGTH, _MAX_TIME_BASE = 8190, 65535  # The limits of MPEG-4.


class Video:
    def __init__(self, path: Path, name: str) -> None:
        self._name = name
        with _opencv_path(path) as text:
            self._capture = cv2.VideoCapture(text, cv2.CAP_FFMPEG)
        self._capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        self.rate = self._capture.get(cv2.CAP_PROP_FPS)
        length = self._capture.get(cv2.CAP_PROP_FRAME_COUNT)
        self.length = int(length) if 1 <= length < math.inf else 1
        self.frames_read = 0

    @property
    def cut_short(self) -> bool:
        """The length is only the file's estimate, so a few frames may be missing."""
        return self.frames_read < 0.9 * self.length - 2

    def frames(self) -> Iterator[Image.Image]:
        """Upright, as a player shows them."""
        try:
            while (frame := self._capture.read())[0]:
                self.frames_read += 1
                yield Image.fromarray(cv2.cvtColor(frame[1], cv2.COLOR_BGR2RGB))
        finally:
            self._capture.release()
        if not self.frames_read:
            raise UnreadablePhoto(self._name, Reason.DAMAGED_VIDEO)


class Recorder:
    """Writes frames to an MP4."""

    def __init__(self, target: Path, rate: float) -> None:
        self._target, self._rate = target, writable_rate(rate)
        self._writer = cv2.VideoWriter()
        self._size, self._added = (0, 0), 0
        self.failed = False

    def add(self, image: Image.Image) -> None:
        if not self._added:
            width, height = fit_size(image.size, min(max(image.size), _MAX_LENGTH))
            self._size = (
                width + width % 2,
                height + height % 2,
            )  # Chroma subsampling needs even sizes.
            self._target.parent.mkdir(parents=True, exist_ok=True)
            with _opencv_path(self._target) as text:
                codec = self._writer.fourcc(*"mp4v")
                self._writer.open(text, cv2.CAP_FFMPEG, codec, self._rate, self._size)
        self._writer.write(cv2.cvtColor(np.asarray(image.resize(self._size)), cv2.COLOR_RGB2BGR))
        self._added += 1

    def close(self) -> None:
        """OpenCV reports no failure to write, so the file is read back, and removed if short."""
        self._writer.release()
        self.failed = bool(self._added) and not (
            self._target.is_file() and Video(self._target, "").length >= self._added
        )
        if self.failed:
            remove(self._target)


def writable_rate(rate: float) -> float:
    """The nearest that MPEG-4 can hold, as OpenCV writes it: a count over a power of ten."""
    if not 0.01 <= rate <= 10_000:  # Also what is not a number.
        return 25
    return round(rate, min(int(math.log10(_MAX_TIME_BASE / rate)), 3))


@contextmanager
def _opencv_path(path: Path) -> Iterator[str]:
    """A name on Linux may hold bytes that are no text. OpenCV crashes on those, so it gets a link.

    The path is absolute, or FFmpeg would take `10:30/a.mp4` for a protocol and an address.
    """
    path = path.absolute()
    if not re.search(r"[\ud800-\udfff]", str(path)):
        yield str(path)
        return
    with TemporaryDirectory() as folder:
        link = Path(folder, f"video{path.suffix}")
        link.symlink_to(path)
        yield str(link)
