"""Decoded photos, kept in memory as far as they fit, and work done ahead on threads."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from workbench.domain.photo import Photo
from workbench.imaging.letterbox import Shrunk, load

Item = TypeVar("Item")
Result = TypeVar("Result")

CACHE_BYTES = 1_500_000_000
_THREADS = min(8, max(2, (os.cpu_count() or 1) // 2))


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


def ahead(work: Callable[[Item], Result], items: Iterable[Item]) -> Generator[Result, None, None]:
    """Like `map`, but the next few results are already being made while one is in use.

    Threads are enough, because Pillow, OpenCV and numpy release the interpreter's lock.
    """
    pool = ThreadPoolExecutor(_THREADS)
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > _THREADS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
