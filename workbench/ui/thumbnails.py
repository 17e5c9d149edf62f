"""A grid of images with captions, which paints only what is in view."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from PIL import Image
from PySide6.QtCore import (
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QSize,
    QStringListModel,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QResizeEvent
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from workbench.domain.i18n import tr
from workbench.imaging.decode import fit_size
from workbench.ui import theme
from workbench.ui.image_cache import ImageCache, failure, to_qt

_CAPTION_HEIGHT = 42
_GAP = 5


@dataclass(frozen=True)
class Thumbnail:
    key: Hashable
    """What the grid's `make` is given."""
    title: str
    note: str = ""
    dot: str = ""
    """A colour before the note."""


class ThumbnailGrid(QListView):
    """`describe` gives some items' thumbnails, and `make` the image for a key, in a thread."""

    opened = Signal(int)
    selection_changed = Signal()

    def __init__(
        self,
        name: str,
        describe: Callable[[Sequence[int]], dict[int, Thumbnail]],
        make: Callable[[Any], Image.Image],
        image_size: tuple[int, int] = (184, 138),
    ) -> None:
        super().__init__()
        self.items: Sequence[int] = []
        self.image_size = image_size
        self._describe, self._make = describe, make
        self._thumbnails: dict[int, Thumbnail] = {}
        self._images = ImageCache(self, self._load_thumbnail, megabytes=48)
        self._images.ready.connect(self._repaint)
        # Qt asks a model about every row as it lays them out; this one answers without Python.
        self._rows = QStringListModel(self)
        self.setModel(self._rows)
        self.setItemDelegate(_ThumbnailDelegate(self))
        self.setObjectName("tiles")
        self.setAccessibleName(name)
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setUniformItemSizes(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.verticalScrollBar().setSingleStep(40)
        self.activated.connect(lambda index: self.opened.emit(self.items[index.row()]))
        self.selectionModel().selectionChanged.connect(lambda: self.selection_changed.emit())

    def show_items(self, items: Sequence[int]) -> None:
        """The selection stays only where the items were merely added to."""
        self._thumbnails.clear()
        self._images.forget_failures()
        before, self.items = self.items, list(items)
        if before and self.items[: len(before)] == before:
            self._rows.insertRows(len(before), len(items) - len(before))
        else:
            scrolled = self.verticalScrollBar().value()
            self._rows.setStringList([""] * len(items))
            self.doItemsLayout()
            self.verticalScrollBar().setValue(scrolled)
            self.selection_changed.emit()
        self._repaint()

    def selected(self) -> list[int]:
        spans = self.selectionModel().selection()
        rows = (range(spans.at(n).top(), spans.at(n).bottom() + 1) for n in range(spans.count()))
        return [self.items[row] for row in sorted({row for span in rows for row in span})]

    def thumbnail(self, row: int) -> tuple[Thumbnail, QImage | None]:
        item = self.items[row]
        if item not in self._thumbnails:
            self._thumbnails |= self._describe(self.items[max(row - 32, 0) : row + 64])
        thumbnail = self._thumbnails.setdefault(item, Thumbnail(None, tr("Removed")))
        if thumbnail.key is None:
            return thumbnail, None
        return thumbnail, self._images.get_or_request((thumbnail.key, self.devicePixelRatio()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        width, min_width = self.viewport().width() - 2, self.image_size[0] + 4 * _GAP
        columns = max(width // min_width, 1)
        height = self.image_size[1] + _CAPTION_HEIGHT + 3 * _GAP
        self.setGridSize(QSize(max(width // columns, min_width), height))
        super().resizeEvent(event)

    def _repaint(self) -> None:
        self.viewport().update()

    def _load_thumbnail(self, key: tuple[Hashable, float]) -> QImage:
        original, ratio = self._make(key[0]), key[1]
        scale = ratio * min(a / b for a, b in zip(self.image_size, original.size, strict=True))
        size = fit_size(original.size, round(scale * max(original.size)))
        image = to_qt(original.resize(size, Image.Resampling.BICUBIC))
        image.setDevicePixelRatio(ratio)
        return image


class _ThumbnailDelegate(QStyledItemDelegate):
    def __init__(self, grid: ThumbnailGrid) -> None:
        super().__init__(grid)
        self._grid = grid

    def sizeHint(
        self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> QSize:
        return self._grid.gridSize().expandedTo(QSize(1, 1))

    def paint(
        self,
        painter: QPainter,
        option: QStyleOptionViewItem,
        index: QModelIndex | QPersistentModelIndex,
    ) -> None:
        thumbnail, image = self._grid.thumbnail(index.row())
        colours = theme.current()
        selected = bool(option.state & QStyle.StateFlag.State_Selected)
        marked = selected or bool(option.state & QStyle.StateFlag.State_HasFocus)
        frame = option.rect.adjusted(_GAP, _GAP, -_GAP, -_GAP)
        painter.setPen(
            QPen(QColor(colours.accent if marked else colours.border), 2 if selected else 1)
        )
        painter.setBrush(QColor(colours.tint if selected else colours.surface))
        painter.drawRect(frame)

        area = frame.adjusted(_GAP, _GAP, -_GAP, -_CAPTION_HEIGHT)
        painter.setPen(QColor(colours.muted))
        if image is not None and failure(image):
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter, tr("Missing or damaged"))
        elif image is not None:
            place = QRect(area.topLeft(), image.deviceIndependentSize().toSize())
            place.moveCenter(area.center())
            painter.drawImage(place.topLeft(), image)

        left, width, metrics = frame.left() + 8, frame.width() - 16, option.fontMetrics
        if thumbnail.dot:
            painter.fillRect(left, frame.bottom() - 15, 8, 8, QColor(thumbnail.dot))
        indent = 13 if thumbnail.dot else 0
        note = metrics.elidedText(thumbnail.note, Qt.TextElideMode.ElideRight, width - indent)
        painter.drawText(left + indent, frame.bottom() - 7, note)
        painter.setPen(QColor(colours.text))
        title = metrics.elidedText(thumbnail.title, Qt.TextElideMode.ElideMiddle, width)
        painter.drawText(left, frame.bottom() - 24, title)
