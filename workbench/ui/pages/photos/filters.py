"""The row that narrows and orders the photos, here and on Label."""

from dataclasses import replace

from PySide6.QtWidgets import QLineEdit, QWidget

from workbench.domain.i18n import tr, tr_as, tr_n
from workbench.domain.photo import Split, Status
from workbench.project.labels import photos
from workbench.project.labels.photos import Filter
from workbench.ui.widgets import button, choice, row, set_options
from workbench.ui.workspace import Workspace

_HEALTHY = "healthy"


class Filters(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.name = QLineEdit(placeholderText=tr("Search names"), clearButtonEnabled=True)
        self.name.setAccessibleName(tr("Search names"))
        self.name.setMinimumSize(130, 28)
        self.name.textEdited.connect(self._apply)
        statuses = [*((each.title, str(each)) for each in Status), (tr("Healthy"), _HEALTHY)]
        self.status = choice(tr("Status"), self._apply, [(tr("Any status"), None), *statuses])
        splits = [(split.title, str(split)) for split in Split]
        self.split = choice(tr_as("noun", "Split"), self._apply, [(tr("Any split"), None), *splits])
        self.classes, self.block, self.day = (
            choice(n, self._apply) for n in (tr("Class"), tr("Block"), tr("Date"))
        )
        self.order = choice(
            tr("Order"), self._apply, [(title, order) for order, title in photos.ORDERS.items()]
        )
        self.clear = button(
            "", lambda: workspace.set_filter(Filter(order=workspace.filter.order)), "link"
        )
        boxes = self.status, self.classes, self.split, self.block, self.day, self.order
        for box in boxes:
            box.setMaximumWidth(170)
        self.setLayout(row((self.name, 1), *boxes, self.clear))

    def refresh(self, *, options: bool) -> None:
        project, wanted = self._workspace.project, self._workspace.filter
        if options:
            set_options(
                self.classes,
                [(tr("Any class"), None), *((c.name, c.id) for c in self._workspace.classes)],
            )
            set_options(
                self.block,
                [
                    (tr("Any block"), None),
                    *((v, v) for v in photos.distinct_values(project, "block")),
                ],
            )
            set_options(
                self.day,
                [(tr("Any date"), None), *((v, v) for v in photos.distinct_values(project, "day"))],
            )
        for box, value in (
            (self.status, _HEALTHY if wanted.healthy else wanted.status and str(wanted.status)),
            (self.classes, wanted.class_id),
            (self.split, wanted.split and str(wanted.split)),
            (self.block, wanted.block),
            (self.day, wanted.day),
            (self.order, wanted.order),
        ):
            box.setCurrentIndex(max(box.findData(value), 0))
        if self.name.text() != wanted.name:
            self.name.setText(wanted.name)
        if wanted.ids:
            self.clear.setText(
                tr_n(
                    "Only {count} chosen photo: show all",
                    "Only {count} chosen photos: show all",
                    len(wanted.ids),
                )
            )
        else:
            self.clear.setText(tr("Show all"))
        self.clear.setVisible(wanted != Filter(order=wanted.order))

    def _apply(self) -> None:
        status, split = self.status.currentData(), self.split.currentData()
        self._workspace.set_filter(
            replace(
                self._workspace.filter,
                status=None if status in (None, _HEALTHY) else Status(status),
                healthy=status == _HEALTHY,
                class_id=self.classes.currentData(),
                split=split and Split(split),
                block=self.block.currentData(),
                day=self.day.currentData(),
                name=self.name.text(),
                order=self.order.currentData(),
            )
        )
