"""An LRU cache of images, which background threads load, within a memory budget."""

import threading
from collections import OrderedDict, deque
from collections.abc import Callable, Hashable, Iterable
from typing import Any

from PIL import Image
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from workbench.domain.errors import UserError
from workbench.domain.i18n import tr

_MAX_QUEUE = 200


def to_qt(image: Image.Image) -> QImage:
    """In the format that Qt paints without converting."""
    packed = QImage(image.tobytes(), *image.size, 3 * image.width, QImage.Format.Format_RGB888)
    return packed.convertToFormat(QImage.Format.Format_RGB32)


class ImageCache(QObject):
    """`make` turns a key into an image. One that fails gives a stand-in with a `failure`."""

    ready = Signal(object)

    def __init__(
        self, parent: QObject, make: Callable[[Any], QImage], *, megabytes: int, threads: int = 2
    ) -> None:
        super().__init__(parent)
        self._load = make
        self._budget = megabytes * 2**20
        self._cache: OrderedDict[Hashable, QImage] = OrderedDict()
        self._bytes = 0
        self._queue: deque[Hashable] = deque(maxlen=_MAX_QUEUE)
        self._loading: set[Hashable] = set()
        self._changed = threading.Condition()
        self._closed = False
        self._threads = [threading.Thread(target=self._serve, daemon=True) for _ in range(threads)]
        for thread in self._threads:
            thread.start()

    def get(self, key: Hashable) -> QImage | None:
        with self._changed:
            if key in self._cache:
                self._cache.move_to_end(key)
            return self._cache.get(key)

    def get_or_request(self, key: Hashable) -> QImage | None:
        """Like `get`, but a missing image is made next."""
        image = self.get(key)
        if image is None:
            with self._changed:
                self._queue.appendleft(key)
                self._changed.notify()
        return image

    def want(self, keys: Iterable[Hashable]) -> None:
        """Make these, in this order, in place of whatever was waiting."""
        with self._changed:
            self._queue.clear()
            self._queue.extend(keys)
            for key in reversed(self._queue):
                if key in self._cache:
                    self._cache.move_to_end(key)
            self._changed.notify_all()

    def forget_failures(self) -> None:
        with self._changed:
            for key in [key for key, image in self._cache.items() if failure(image)]:
                self._bytes -= self._cache.pop(key).sizeInBytes()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        for thread in self._threads:
            thread.join()

    def _serve(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._queue or self._closed)
                if self._closed:
                    return
                key = self._queue.popleft()
                if key in self._cache or key in self._loading:
                    continue
                self._loading.add(key)
            try:
                image = self._load(key)
            except (UserError, MemoryError) as error:
                image = QImage(1, 1, QImage.Format.Format_RGB32)
                image.setText(
                    "failure", str(error) or tr("There is too little memory to show this.")
                )
            with self._changed:
                self._loading.remove(key)
                self._cache[key] = image
                self._bytes += image.sizeInBytes()
                while self._bytes > self._budget and len(self._cache) > 2:
                    self._bytes -= self._cache.popitem(last=False)[1].sizeInBytes()
            self.ready.emit(key)


def failure(image: QImage) -> str:
    """Why the image could not be made; empty if it could."""
    return image.text("failure")
