"""Photos decoded at a network's size: in memory as far as they fit, and large ones on disk."""

import io
import os
import shutil
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np

from workbench.domain.files import write_cached
from workbench.domain.photo import Photo
from workbench.imaging.letterbox import Resized, load

MEMORY_BYTES = 500_000_000
DISK_BYTES = 4_000_000_000


class PhotoCache:
    """Keeps the first photos that fit. Epochs visit all alike, so evicting would gain nothing."""

    def __init__(self, size: int, limit: int = MEMORY_BYTES, folder: Path | None = None) -> None:
        self._size = size
        self._free_bytes = limit
        self._in_memory: dict[int, Resized] = {}
        self._lock = threading.Lock()
        self._folder = folder
        self._free_disk_bytes = _free_disk_space(folder, size) if folder else 0

    def get(self, photo: Photo) -> Resized:
        if photo.id in self._in_memory:
            return self._in_memory[photo.id]
        resized = self._read(photo)
        with self._lock:
            if photo.id not in self._in_memory and resized.pixels.nbytes <= self._free_bytes:
                self._in_memory[photo.id] = resized
                self._free_bytes -= resized.pixels.nbytes
        return resized

    def _read(self, photo: Photo) -> Resized:
        if self._folder is None or max(photo.width, photo.height) < 1.25 * self._size:
            return load(photo.path, self._size, photo.name)
        file = self._folder / f"{photo.path.stem}.{self._size}.npy"
        with suppress(OSError, ValueError, EOFError):  # Memory-mapped, a crop reads only itself.
            return Resized(
                np.load(file, mmap_mode=None if self._free_bytes > 3 * self._size**2 else "r"),
                photo.width,
                photo.height,
            )
        resized = load(photo.path, self._size, photo.name)
        with self._lock:
            self._free_disk_bytes -= resized.pixels.nbytes
        if self._free_disk_bytes >= 0:
            stored = io.BytesIO()
            np.save(stored, resized.pixels)
            write_cached(file, stored.getvalue())
        return resized


def _free_disk_space(folder: Path, size: int) -> int:
    """The bytes that may still be written. Deletes other sizes once they take half the limit."""
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        files = {Path(entry.path): entry.stat().st_size for entry in os.scandir(folder)}
        others = [file for file in files if not file.name.endswith(f".{size}.npy")]
        if sum(files[file] for file in others) > DISK_BYTES / 2:
            for file in others:
                file.unlink()
                del files[file]
        return min(DISK_BYTES - sum(files.values()), shutil.disk_usage(folder).free // 4)
    return 0
