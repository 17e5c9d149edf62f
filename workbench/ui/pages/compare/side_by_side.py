"""One photo with its labels, and beside it with each run's finds. They zoom and pan as one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from workbench.project.labels import photos
from workbench.project.labels.boxes import Box
from workbench.project.labels.classes import Class
from workbench.ui.actions import Action, install
from workbench.ui.canvas.prefetch import PhotoPrefetcher
from workbench.ui.canvas.view import PhotoView
from workbench.ui.widgets import button, column, label, panel, row
from workbench.ui.workspace import Workspace

if TYPE_CHECKING:
    from workbench.evaluation.comparison import Comparison

_MOST_RUNS = 4


class SideBySide(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._comparison: Comparison | None = None
        self._thresholds: Sequence[float] = ()
        self._only: Sequence[int] = ()
        self.order: list[int] = []
        self._at = 0
        self._linking = False
        self.views = [PhotoView() for _ in range(1 + _MOST_RUNS)]
        self._titles = [label(style="strong") for _ in self.views]
        self._panels = [
            panel(column(title, (view, 1), spacing=2))
            for title, view in zip(self._titles, self.views, strict=True)
        ]
        self.feed = PhotoPrefetcher(self.views[0])
        for view, title in zip(self.views, self._titles, strict=True):
            title.setMinimumWidth(1)
            view.view_changed.connect(partial(self._link, view))
            self.views[0].picture_changed.connect(view.set_picture)
        self.about = label(style="muted", wrap=True)
        self._all = button("All photos", partial(self.narrow, ()), "link")
        steps = [
            Action("Previous (A)", ("A", "PgUp"), partial(self._step, -1)),
            Action("Next (D)", ("D", "PgDown"), partial(self._step, 1)),
            Action("Open in Label", (), self._open),
        ]
        zooms = [
            Action("Zoom in", ("+", "="), partial(self.views[0].zoom, 1.5)),
            Action("Zoom out", ("-",), partial(self.views[0].zoom, 1 / 1.5)),
            Action("Fit the photo", ("F",), self.views[0].fit),
        ]
        install(self, [*steps, *zooms])
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._grid = QGridLayout()
        top = row((self.about, 1), self._all, *(button(each.title, each.run) for each in steps))
        self.setLayout(column(top, (self._grid, 1)))

    def present(self, comparison: "Comparison", thresholds: Sequence[float]) -> None:
        """While only the thresholds change, the order and the photo stay."""
        known, self._comparison, self._thresholds = self._comparison, comparison, thresholds
        if known is None or known.photos is not comparison.photos:
            self.narrow(())
        else:
            self._draw(keep_view=True)

    def narrow(self, positions: Sequence[int]) -> None:
        if self._comparison is not None:
            wanted = set(positions)
            order = self._comparison.by_disagreement(self._thresholds)
            self.order, self._at = [n for n in order if n in wanted or not wanted], 0
            self._all.setVisible(bool(wanted))
            self._draw()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _step(self, by: int) -> None:
        self._at = min(max(self._at + by, 0), len(self.order) - 1)
        self._draw()

    def _open(self) -> None:
        if self._comparison is not None:
            ids = [self._comparison.photos[n].id for n in self.order]
            at = ids[self._at]
            self._workspace.show_photos(ids, "Label")
            self._workspace.go_to(at)

    def _draw(self, *, keep_view: bool = False) -> None:
        from workbench.evaluation.comparison import MARK_COLOURS, MARK_KEY

        if (comparison := self._comparison) is None:
            return
        position = self.order[self._at]
        ids = [comparison.photos[n].id for n in self.order[self._at : self._at + 3]]
        about = photos.details(self._workspace.project, ids)
        self.feed.show(about[ids[0]], [about[each] for each in ids[1:]], keep_view=keep_view)
        self.about.setText(
            f"{self._at + 1} of {len(self.order)}, most disagreement first: "
            f"{comparison.photos[position].name}. {MARK_KEY}"
        )
        # A class for each name and colour; the last colour is that of the labels.
        colours = (*MARK_COLOURS, "#ffffff")
        kinds = [
            Class(len(colours) * n + mark, name, colour, "", False)
            for n, name in enumerate(comparison.classes)
            for mark, colour in enumerate(colours)
        ]
        truth = comparison.photos[position].boxes
        shown = [
            ("Your labels", replace(truth, classes=truth.classes * 0 + 3), truth.classes.tolist())
        ]
        for n, run in enumerate(comparison.runs[:_MOST_RUNS]):
            shown.append((run.name, *comparison.marked(n, position, self._thresholds[n])))
        for view, title, (name, boxes, classes) in zip(
            self.views, self._titles, shown, strict=False
        ):
            title.setText(name)
            rows = zip(boxes.rows().tolist(), classes, strict=True)
            drawn = [
                Box(tuple(r[:4]), len(colours) * kind + int(r[4]), bool(r[6])) for r, kind in rows
            ]
            view.set_boxes(drawn, kinds)
        self._arrange()

    def _arrange(self) -> None:
        """In as many columns as make the photo largest."""
        count = 1 + min(len(self._comparison.runs) if self._comparison else 0, _MOST_RUNS)
        width, height = self.views[0].view.photo

        def scale(columns: int) -> float:
            rows = -(-count // columns)
            return min(self.width() / columns / width, ((self.height() - 40) / rows - 22) / height)

        columns = max(range(1, count + 1), key=scale)
        for n, each in enumerate(self._panels):
            self._grid.setColumnStretch(n, int(n < columns))
            self._grid.setRowStretch(n, int(n * columns < count))
            self._grid.addWidget(each, *divmod(min(n, count - 1), columns))
            each.setVisible(n < count)

    def _link(self, source: PhotoView) -> None:
        if not self._linking:
            self._linking = True
            for view in self.views:
                view.set_view(replace(source.view, photo=self.views[0].view.photo))
            self._linking = False
