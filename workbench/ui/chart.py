"""A matplotlib figure on a page. It is drawn in the background, so it never stalls the window."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from workbench.domain.errors import UserError, error_message
from workbench.domain.files import file_name
from workbench.ui import dialogs, theme
from workbench.ui.actions import Action, install
from workbench.ui.tasks import awaited

if TYPE_CHECKING:
    from workbench.reports.style import Draw

Spot = tuple[QRectF, Sequence[int]]

DRAWING = ThreadPoolExecutor(1, thread_name_prefix="charts")
"""matplotlib is safe in one thread at a time only."""


class Chart(QWidget):
    picked = Signal(object)
    """The photos behind the bar or cell that was clicked."""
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
        self.spots: list[Spot] = []
        self.setMouseTracking(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        install(self, [Action("Save the chart…", ("Ctrl+S",), self.save)])
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def plot(self, draw: "Draw") -> None:
        """`draw` runs in another thread, and imports what it needs of `workbench.reports` there."""
        self._draw = draw
        self._outdate()

    @property
    def current(self) -> bool:
        return self.picture is not None and not self._busy and not self._stale

    def save(self) -> None:
        kinds = "PNG (*.png);;SVG (*.svg);;PDF (*.pdf)"
        suggested = Path(file_name(self.accessibleName()) + ".png")
        if self._draw and (target := dialogs.new_file(self, "Save the chart", suggested, kinds)):
            try:
                awaited(self, DRAWING.submit(_saved, self._draw, target), "Saving…")
            except (UserError, OSError) as error:
                dialogs.warn(self.window(), error_message(error))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        shape = Qt.CursorShape
        self.setCursor(
            shape.PointingHandCursor if self._at(event.position()) else shape.ArrowCursor
        )

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (photos := self._at(event.position())):
            self.picked.emit(photos)

    def _at(self, point: QPointF) -> Sequence[int]:
        return next((photos for place, photos in self.spots if place.contains(point)), ())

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
                if self.hasFocus():
                    painter.setPen(self.palette().accent().color())
                    painter.drawRect(self.rect().adjusted(0, 0, -1, -1))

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

    def _hand_over(self, job: Future[tuple[QImage, list[Spot]]]) -> None:
        with suppress(RuntimeError):  # The page was closed in the meantime.
            self._drawn.emit(job)

    def _take(self, job: Future[tuple[QImage, list[Spot]]]) -> None:
        self._busy = False
        self.picture, self.spots = job.result()
        self.update()
        self._render()


def _rendered(
    draw: "Draw", size: tuple[int, int], ratio: float, colours: theme.Theme
) -> tuple[QImage, list[Spot]]:
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    from workbench.reports.style import ChartStyle

    figure = Figure((size[0] / 100, size[1] / 100), dpi=100 * ratio)
    canvas = FigureCanvasAgg(figure)
    spots = draw(figure, ChartStyle(colours.text, colours.muted, colours.border, colours.surface))
    content, (width, height) = canvas.print_to_buffer()  # type: ignore[no-untyped-call]
    picture = QImage(content, width, height, QImage.Format.Format_RGBA8888).copy()
    picture.setDevicePixelRatio(ratio)
    places = []
    for artist, photos in spots or ():
        left, bottom, across, up = artist.get_window_extent().bounds
        place = (left, height - bottom - up, across, up)
        places.append((QRectF(*(each / ratio for each in place)), photos))
    return picture, places


def _saved(draw: "Draw", target: Path) -> None:
    from workbench.reports.style import save

    save(draw, target)
