"""Reads a video's frames, and writes them again with their boxes."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image

from workbench.domain.errors import UserError
from workbench.domain.files import replacing
from workbench.imaging.decode import UnreadablePhoto

# OpenCV reads these as it loads. A playlist that poses as a video must not reach the network.
os.environ["OPENCV_FFMPEG_CAPTURE_OPTIONS"] = "protocol_whitelist;file"
os.environ["OPENCV_FFMPEG_LOGLEVEL"] = "-8"
os.environ["OPENCV_LOG_LEVEL"] = "SILENT"

import cv2


class Video:
    def __init__(self, path: Path, name: str) -> None:
        self._name = name
        self._capture = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG)
        self._capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        self.rate = self._capture.get(cv2.CAP_PROP_FPS) or 25
        self.length = max(int(self._capture.get(cv2.CAP_PROP_FRAME_COUNT)), 1)
        self.read = 0

    @property
    def cut_short(self) -> bool:
        """The length is only the file's estimate, so a little may lack."""
        return self.read < 0.9 * self.length - 2

    def frames(self) -> Iterator[Image.Image]:
        """Upright, as a player shows them."""
        try:
            while (frame := self._capture.read())[0]:
                self.read += 1
                yield Image.fromarray(cv2.cvtColor(frame[1], cv2.COLOR_BGR2RGB))
        finally:
            self._capture.release()
        if not self.read:
            raise UnreadablePhoto(self._name, "is damaged or is not a video; copy it again")


@contextmanager
def filming(target: Path, rate: float) -> Iterator[Callable[[Image.Image], None]]:
    """Gives a function that adds a frame to an MP4."""
    writer, added = cv2.VideoWriter(), 0

    def add(picture: Image.Image) -> None:
        nonlocal added
        if not added:
            writer.open(str(scratch), cv2.CAP_FFMPEG, writer.fourcc(*"mp4v"), rate, picture.size)
        writer.write(cv2.cvtColor(np.asarray(picture), cv2.COLOR_RGB2BGR))
        added += 1

    target.parent.mkdir(parents=True, exist_ok=True)
    with replacing(target) as scratch:
        try:
            yield add
        finally:
            writer.release()
        if Video(scratch, target.name).length < added:  # OpenCV reports no failure to write.
            raise UserError(f"{target} could not be written; check that the disk has room.")
