"""Pictures made by background threads, and kept within a memory budget."""

import threading
from collections import OrderedDict, deque
from collections.abc import Callable, Hashable, Iterable
from typing import Any

from PIL import Image
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from workbench.domain.errors import UserError

_LONGEST_QUEUE = 200


def to_qt(picture: Image.Image) -> QImage:
    """In the format that Qt paints without converting."""
    packed = QImage(
        picture.tobytes(), *picture.size, 3 * picture.width, QImage.Format.Format_RGB888
    )
    return packed.convertToFormat(QImage.Format.Format_RGB32)


class Pictures(QObject):
    """`make` turns a key into a picture. One that fails gives a stand-in with a `failure`."""

    ready = Signal(object)

    def __init__(
        self, parent: QObject, make: Callable[[Any], QImage], *, megabytes: int, threads: int = 2
    ) -> None:
        super().__init__(parent)
        self._make = make
        self._budget = megabytes * 2**20
        self._kept: OrderedDict[Hashable, QImage] = OrderedDict()
        self._bytes = 0
        self._queue: deque[Hashable] = deque(maxlen=_LONGEST_QUEUE)
        self._making: set[Hashable] = set()
        self._changed = threading.Condition()
        self._closed = False
        self._threads = [threading.Thread(target=self._serve, daemon=True) for _ in range(threads)]
        for thread in self._threads:
            thread.start()

    def get(self, key: Hashable) -> QImage | None:
        with self._changed:
            if key in self._kept:
                self._kept.move_to_end(key)
            return self._kept.get(key)

    def ask(self, key: Hashable) -> QImage | None:
        """Like `get`, but a missing picture is made next."""
        picture = self.get(key)
        if picture is None:
            with self._changed:
                self._queue.appendleft(key)
                self._changed.notify()
        return picture

    def want(self, keys: Iterable[Hashable]) -> None:
        """Make these, in this order, in place of whatever was waiting."""
        with self._changed:
            self._queue.clear()
            self._queue.extend(keys)
            for key in reversed(self._queue):
                if key in self._kept:
                    self._kept.move_to_end(key)
            self._changed.notify_all()

    def forget_failures(self) -> None:
        with self._changed:
            for key in [key for key, picture in self._kept.items() if failure(picture)]:
                self._bytes -= self._kept.pop(key).sizeInBytes()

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
                if key in self._kept or key in self._making:
                    continue
                self._making.add(key)
            try:
                picture = self._make(key)
            except (UserError, MemoryError) as error:
                picture = QImage(1, 1, QImage.Format.Format_RGB32)
                picture.setText("failure", str(error) or "There is too little memory to show this.")
            with self._changed:
                self._making.remove(key)
                self._kept[key] = picture
                self._bytes += picture.sizeInBytes()
                while self._bytes > self._budget and len(self._kept) > 2:
                    self._bytes -= self._kept.popitem(last=False)[1].sizeInBytes()
            self.ready.emit(key)


def failure(picture: QImage) -> str:
    """Why the picture could not be made; empty if it could."""
    return picture.text("failure")
