"""A matplotlib figure on a page. It is drawn in the background, so it never stalls the window."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from workbench.domain.errors import UserError, error_message
from workbench.domain.files import file_name
from workbench.domain.i18n import english, tr
from workbench.ui import dialogs, theme
from workbench.ui.actions import Action, install
from workbench.ui.tasks import wait_for

if TYPE_CHECKING:
    from workbench.reports.style import Draw

ClickArea = tuple[QRectF, Sequence[int]]

CHART_THREAD = ThreadPoolExecutor(1, thread_name_prefix="charts")
"""matplotlib is safe in one thread at a time only."""


def late(name: str, *arguments: object, **options: object) -> Draw:
    """A function of `workbench.reports`, as `module:name`, that is imported only as it draws."""

    def draw(*figure_and_style: object) -> Any:
        return resolve_name(f"workbench.reports.{name}")(*arguments, *figure_and_style, **options)

    return draw


class Chart(QWidget):
    picked = Signal(object)
    """The photos behind the bar or cell that was clicked."""
    _drawn = Signal(object)

    def __init__(self, name: str, height: int = 220) -> None:
        super().__init__()
        self.set_title(name)
        self.setMinimumSize(240, height)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.image: QImage | None = None
        self._draw: Draw | None = None
        self._busy = self._stale = False
        self._render_timer = QTimer(self, singleShot=True, interval=0)
        self._render_timer.timeout.connect(self._render)
        self._drawn.connect(self._show)
        self.click_areas: list[ClickArea] = []
        self.setMouseTracking(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        install(self, [Action(tr("Save the chart…"), ("Ctrl+S",), self.save, id="chart.save")])
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def set_title(self, title: str) -> None:
        self._title = title
        self.setAccessibleName(title)

    def plot(self, draw: Draw) -> None:
        """`draw` runs in another thread, and imports what it needs of `workbench.reports` there."""
        self._draw = draw
        self._invalidate()

    @property
    def current(self) -> bool:
        return self.image is not None and not self._busy and not self._stale

    def save(self) -> None:
        filters = ";;".join([tr("PNG (*.png)"), tr("SVG (*.svg)"), tr("PDF (*.pdf)")])
        suggested = Path(file_name(english(self._title)) + ".png")
        if self._draw and (
            target := dialogs.new_file(self, tr("Save the chart"), suggested, filters)
        ):
            try:
                wait_for(self, CHART_THREAD.submit(_save, self._draw, target), tr("Saving…"))
            except (UserError, OSError) as error:
                dialogs.warn(self.window(), error_message(error))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        shape = Qt.CursorShape
        self.setCursor(
            shape.PointingHandCursor if self._photos_at(event.position()) else shape.ArrowCursor
        )

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (
            photos := self._photos_at(event.position())
        ):
            self.picked.emit(photos)

    def _photos_at(self, point: QPointF) -> Sequence[int]:
        return next(
            (photos for rectangle, photos in self.click_areas if rectangle.contains(point)), ()
        )

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.PaletteChange):
            self._invalidate()
        elif event.type() == QEvent.Type.Show:
            self._render_timer.start()
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.image is not None:
            with QPainter(self) as painter:
                painter.drawImage(0, 0, self.image)
                if self.hasFocus():
                    painter.setPen(self.palette().accent().color())
                    painter.drawRect(self.rect().adjusted(0, 0, -1, -1))

    def _invalidate(self) -> None:
        self._stale = True
        self._render_timer.start()

    def _render(self) -> None:
        if self._draw is None or self._busy or not self._stale or not self.isVisible():
            return
        self._busy, self._stale = True, False
        size = self.width(), self.height()
        job = CHART_THREAD.submit(
            _render_image, self._draw, size, self.devicePixelRatio(), theme.current()
        )
        job.add_done_callback(self._send_to_ui_thread)

    def _send_to_ui_thread(self, job: Future[tuple[QImage, list[ClickArea]]]) -> None:
        with suppress(RuntimeError):  # The page was closed in the meantime.
            self._drawn.emit(job)

    def _show(self, job: Future[tuple[QImage, list[ClickArea]]]) -> None:
        self._busy = False
        self.image, self.click_areas = job.result()
        self.update()
        self._render()


def _render_image(
    draw: Draw, size: tuple[int, int], ratio: float, colours: theme.Theme
) -> tuple[QImage, list[ClickArea]]:
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    from workbench.reports.style import ChartStyle, plot

    figure = Figure((size[0] / 100, size[1] / 100), dpi=100 * ratio)
    canvas = FigureCanvasAgg(figure)
    click_areas = plot(
        draw, figure, ChartStyle(colours.text, colours.muted, colours.border, colours.surface)
    )
    content, (width, height) = canvas.print_to_buffer()  # type: ignore[no-untyped-call]
    image = QImage(content, width, height, QImage.Format.Format_RGBA8888).copy()
    image.setDevicePixelRatio(ratio)
    rectangles = []
    for artist, photos in click_areas:
        left, bottom, area_width, area_height = artist.get_window_extent().bounds
        rectangle = (left, height - bottom - area_height, area_width, area_height)
        rectangles.append((QRectF(*(each / ratio for each in rectangle)), photos))
    return image, rectangles


def _save(draw: Draw, target: Path) -> None:
    from workbench.reports.style import save

    save(draw, target)
