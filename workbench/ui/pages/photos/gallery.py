"""Every box of one class, side by side, where a wrong one stands out."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from workbench.domain.i18n import tr, tr_n
from workbench.imaging.close_ups import CloseUp
from workbench.project.labels import boxes, photos
from workbench.project.labels.photos import Filter
from workbench.ui.actions import Action, install
from workbench.ui.keys import DELETE_KEYS, class_actions
from workbench.ui.thumbnails import Thumbnail, ThumbnailGrid
from workbench.ui.widgets import (
    button,
    choice,
    column,
    escape_mnemonics,
    label,
    row,
    set_options,
    swatch,
)
from workbench.ui.workspace import Workspace


class Gallery(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.classes = choice(tr("Class"), self.refresh)
        self.thumbnails = ThumbnailGrid(tr("Boxes"), self._describe, CloseUp.image, (124, 124))
        self.thumbnails.opened.connect(self._open)
        self.thumbnails.selection_changed.connect(self._update_actions)
        self.count = label(style="muted")
        self.menu = QMenu(self)
        self.change_button = button(tr("Change class to"))
        self.change_button.setMenu(self.menu)
        self.change_button.setProperty("menu", True)
        self.delete_button = button(tr("Delete boxes"), self._delete)
        top = row(self.classes, (self.count, 1), self.change_button, self.delete_button)
        self.setLayout(column(top, (self.thumbnails, 1)))
        delete = Action(tr("Delete boxes"), DELETE_KEYS, self._delete, id="gallery.delete")
        install(self.thumbnails, [*class_actions(self._reclassify), delete])

    def refresh(self) -> None:
        listed = self._workspace.classes
        set_options(self.classes, [(each.name, each.id) for each in listed])
        self.menu.clear()
        for n, each in enumerate(listed):
            self.menu.addAction(
                swatch(each.colour), escape_mnemonics(each.name), partial(self._reclassify, n)
            )
        project, class_id = self._workspace.project, self.classes.currentData()
        self.thumbnails.show_items(boxes.ids_of_class(project, class_id) if listed else [])
        self._update_actions()

    def _describe(self, ids: Sequence[int]) -> dict[int, Thumbnail]:
        listed = boxes.with_ids(self._workspace.project, ids)
        details = photos.details(self._workspace.project, [box.photo for box in listed])
        colours = {each.id: each.colour for each in self._workspace.classes}
        thumbnails = {}
        for box in listed:
            photo, (x1, y1, x2, y2) = details[box.photo], box.corners
            drawn = ((box.corners, colours.get(box.class_id, "#fff")),)
            crop = CloseUp(photo.path, max(photo.width, photo.height), drawn)
            size = f"{x2 - x1:.0f}×{y2 - y1:.0f}"
            note = tr("{size}, unsure", size=size) if box.ignore else size
            thumbnails[box.id] = Thumbnail(crop, photo.file_name, note)
        return thumbnails

    def _update_actions(self) -> None:
        chosen = len(self.thumbnails.selected())
        if chosen:
            advice = tr_n("{count} selected.", "{count} selected.", chosen)
        else:
            advice = tr("Select the wrong ones; a double click opens the photo.")
        total = tr_n("{count} box.", "{count} boxes.", len(self.thumbnails.items))
        self.count.setText(f"{total} {advice}")
        self.change_button.setEnabled(bool(chosen))
        self.delete_button.setEnabled(bool(chosen))

    def _reclassify(self, position: int) -> None:
        if (ids := self.thumbnails.selected()) and position < len(self._workspace.classes):
            self._workspace.edit(boxes.reclassify, ids, self._workspace.classes[position].id)

    def _delete(self) -> None:
        if ids := self.thumbnails.selected():
            self._workspace.edit(boxes.delete, ids)

    def _open(self, box_id: int) -> None:
        for box in boxes.with_ids(self._workspace.project, [box_id]):
            self._workspace.set_filter(Filter(class_id=box.class_id))
            self._workspace.go_to(box.photo)
            self._workspace.page_wanted.emit("label")
