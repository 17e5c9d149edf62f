"""A matplotlib figure on a page. It is drawn in the background, so it never stalls the window."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QTimer, Signal
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from workbench.ui import theme

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from workbench.reports.look import Look

Draw = Callable[["Figure", "Look"], None]

DRAWING = ThreadPoolExecutor(1, thread_name_prefix="charts")
"""matplotlib is safe in one thread at a time only."""


class Chart(QWidget):
    _drawn = Signal(object)

    def __init__(self, name: str, height: int = 220) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setMinimumSize(240, height)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.picture: QImage | None = None
        self._draw: Draw | None = None
        self._busy = self._stale = False
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._render)
        self._drawn.connect(self._take)

    def plot(self, draw: Draw) -> None:
        """`draw` runs in another thread, and imports what it needs of `workbench.reports` there."""
        self._draw = draw
        self._outdate()

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.PaletteChange):
            self._outdate()
        elif event.type() == QEvent.Type.Show:
            self._soon.start()
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.picture is not None:
            with QPainter(self) as painter:
                painter.drawImage(0, 0, self.picture)

    def _outdate(self) -> None:
        self._stale = True
        self._soon.start()

    def _render(self) -> None:
        if self._draw is None or self._busy or not self._stale or not self.isVisible():
            return
        self._busy, self._stale = True, False
        size = self.width(), self.height()
        job = DRAWING.submit(_rendered, self._draw, size, self.devicePixelRatio(), theme.current())
        job.add_done_callback(self._hand_over)

    def _hand_over(self, job: Future[QImage]) -> None:
        with suppress(RuntimeError):  # The page was closed in the meantime.
            self._drawn.emit(job)

    def _take(self, job: Future[QImage]) -> None:
        self._busy = False
        self.picture = job.result()
        self.update()
        self._render()


def _rendered(draw: Draw, size: tuple[int, int], ratio: float, colours: theme.Theme) -> QImage:
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    from workbench.reports.look import Look

    figure = Figure((size[0] / 100, size[1] / 100), dpi=100 * ratio)
    canvas = FigureCanvasAgg(figure)
    draw(figure, Look(colours.text, colours.muted, colours.border, colours.surface))
    content, (width, height) = canvas.print_to_buffer()  # type: ignore[no-untyped-call]
    picture = QImage(content, width, height, QImage.Format.Format_RGBA8888).copy()
    picture.setDevicePixelRatio(ratio)
    return picture
