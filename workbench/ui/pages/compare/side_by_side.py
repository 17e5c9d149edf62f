"""One photo with its labels, and beside it with each run's detections. They zoom and pan as one."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from workbench.domain.detections import Threshold
from workbench.domain.i18n import tr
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

_MAX_RUNS = 4
_LABEL_COLOUR = "#ffffff"


class SideBySide(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._comparison: Comparison | None = None
        self._thresholds: Sequence[Threshold] = ()
        self.order: list[int] = []
        self._index = 0
        self._syncing = False
        self.views = [PhotoView() for _ in range(1 + _MAX_RUNS)]
        self._titles = [label(style="strong") for _ in self.views]
        self._panels = [
            panel(column(title, (view, 1), spacing=2))
            for title, view in zip(self._titles, self.views, strict=True)
        ]
        self.prefetcher = PhotoPrefetcher(self.views[0])
        for view, title in zip(self.views, self._titles, strict=True):
            title.setMinimumWidth(1)
            view.view_changed.connect(partial(self._sync_views, view))
            self.views[0].image_changed.connect(view.set_image)
        self.about = label(style="muted", wrap=True)
        self._all_button = button(tr("All photos"), partial(self.filter, ()), "link")
        steps = [
            Action(
                tr("Previous (A)"), ("A", "PgUp"), partial(self._step, -1), id="compare.previous"
            ),
            Action(tr("Next (D)"), ("D", "PgDown"), partial(self._step, 1), id="compare.next"),
            Action(tr("Open in Label"), (), self._open, id="compare.open_in_label"),
        ]
        zooms = [
            Action(
                tr("Zoom in"), ("+", "="), partial(self.views[0].zoom, 1.5), id="compare.zoom_in"
            ),
            Action(
                tr("Zoom out"), ("-",), partial(self.views[0].zoom, 1 / 1.5), id="compare.zoom_out"
            ),
            Action(tr("Fit the photo"), ("F",), self.views[0].fit, id="compare.fit"),
        ]
        install(self, [*steps, *zooms])
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._grid = QGridLayout()
        top = row(
            (self.about, 1), self._all_button, *(button(each.title, each.run) for each in steps)
        )
        self.setLayout(column(top, (self._grid, 1)))

    def present(self, comparison: Comparison, thresholds: Sequence[Threshold]) -> None:
        """While only the thresholds change, the order and the photo stay."""
        previous, self._comparison, self._thresholds = self._comparison, comparison, thresholds
        if previous is None or previous.photos is not comparison.photos:
            self.filter(())
        else:
            self._draw(keep_view=True)

    def filter(self, positions: Sequence[int]) -> None:
        if self._comparison is not None:
            wanted = set(positions)
            order = self._comparison.by_disagreement(self._thresholds)
            self.order, self._index = [n for n in order if n in wanted or not wanted], 0
            self._all_button.setVisible(bool(wanted))
            self._draw()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _step(self, by: int) -> None:
        self._index = min(max(self._index + by, 0), len(self.order) - 1)
        self._draw()

    def _open(self) -> None:
        if self._comparison is not None:
            ids = [self._comparison.photos[n].id for n in self.order]
            at = ids[self._index]
            self._workspace.show_photos(ids, "label")
            self._workspace.go_to(at)

    def _draw(self, *, keep_view: bool = False) -> None:
        from workbench.evaluation.comparison import MARK_COLOURS, MARK_KEY

        if (comparison := self._comparison) is None:
            return
        position = self.order[self._index]
        ids = [comparison.photos[n].id for n in self.order[self._index : self._index + 3]]
        details = photos.details(self._workspace.project, ids)
        self.prefetcher.show(
            details[ids[0]], [details[each] for each in ids[1:]], keep_view=keep_view
        )
        self.about.setText(
            tr(
                "{position} of {total}, most disagreement first: {photo}. {key}",
                position=self._index + 1,
                total=len(self.order),
                photo=comparison.photos[position].name,
                key=MARK_KEY,
            )
        )
        # The view colours a box by its class, so there is one for each name and colour.
        colours = (*MARK_COLOURS, _LABEL_COLOUR)
        marked_classes = [
            Class(id=len(colours) * class_index + mark, name=name, colour=colour, eppo="")
            for class_index, name in enumerate(comparison.classes)
            for mark, colour in enumerate(colours)
        ]
        labels = comparison.photos[position].boxes
        in_white = replace(labels, classes=np.full_like(labels.classes, len(MARK_COLOURS)))
        shown = [(tr("Your labels"), in_white, labels.classes.tolist())]
        for n, run in enumerate(comparison.runs[:_MAX_RUNS]):
            shown.append((run.name, *comparison.boxes_by_outcome(n, position, self._thresholds[n])))
        for view, title, (name, marks, class_indexes) in zip(
            self.views, self._titles, shown, strict=False
        ):
            title.setText(name)
            ids = (len(colours) * np.array(class_indexes, int) + marks.classes).tolist()
            boxes = zip(marks.xyxy.tolist(), ids, marks.ignore.tolist(), strict=True)
            view.set_boxes(
                [Box(tuple(xyxy), class_id, ignore) for xyxy, class_id, ignore in boxes],
                marked_classes,
            )
        self._arrange()

    def _arrange(self) -> None:
        """In as many columns as make the photo largest."""
        count = 1 + min(len(self._comparison.runs) if self._comparison else 0, _MAX_RUNS)
        width, height = self.views[0].view.photo

        def scale(columns: int) -> float:
            rows = math.ceil(count / columns)
            return min(self.width() / columns / width, ((self.height() - 40) / rows - 22) / height)

        columns = max(range(1, count + 1), key=scale)
        for n, each in enumerate(self._panels):
            self._grid.setColumnStretch(n, int(n < columns))
            self._grid.setRowStretch(n, int(n * columns < count))
            self._grid.addWidget(each, *divmod(min(n, count - 1), columns))
            each.setVisible(n < count)

    def _sync_views(self, source: PhotoView) -> None:
        if not self._syncing:
            self._syncing = True
            for view in self.views:
                view.set_view(replace(source.view, photo=self.views[0].view.photo))
            self._syncing = False
