"""Decoded photos, kept in memory as far as they fit."""

import threading

from workbench.domain.photo import Photo
from workbench.imaging.letterbox import Shrunk, load

CACHE_BYTES = 1_500_000_000


class PhotoCache:
    """Keeps the first photos that fit. Epochs visit all alike, so evicting would gain nothing."""

    def __init__(self, size: int, limit: int = CACHE_BYTES) -> None:
        self._size = size
        self._room = limit
        self._kept: dict[int, Shrunk] = {}
        self._lock = threading.Lock()

    def get(self, photo: Photo) -> Shrunk:
        if photo.id in self._kept:
            return self._kept[photo.id]
        shrunk = load(photo.path, self._size)
        with self._lock:
            if photo.id not in self._kept and shrunk.pixels.nbytes <= self._room:
                self._kept[photo.id] = shrunk
                self._room -= shrunk.pixels.nbytes
        return shrunk
