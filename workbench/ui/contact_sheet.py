"""A few images, as large as they fit, without scrolling."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

_GAP = 6


class ContactSheet(QWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.images: Sequence[QImage] = ()

    def show_images(self, images: Sequence[QImage]) -> None:
        self.images = images
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.images:
            return
        count = len(self.images)
        width = max(p.width() for p in self.images)
        height = max(p.height() for p in self.images)

        def scale_with(columns: int) -> float:
            across, down = self.width() / columns, self.height() / math.ceil(count / columns)
            return min((across - _GAP) / width, (down - _GAP) / height)

        columns = max(range(1, count + 1), key=scale_with)
        scale = scale_with(columns)
        left = (self.width() - columns * (width * scale + _GAP) + _GAP) / 2
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            for n, image in enumerate(self.images):
                x = left + n % columns * (width * scale + _GAP)
                y = n // columns * (height * scale + _GAP)
                painter.drawImage(
                    QRectF(x, y, image.width() * scale, image.height() * scale), image
                )
