"""Every box of one class, side by side, where a wrong one stands out."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from workbench.domain.words import counted
from workbench.imaging.close_ups import CloseUp
from workbench.project.labels import boxes, photos
from workbench.project.labels.photos import Filter
from workbench.ui.actions import Action, install
from workbench.ui.tiles import Tile, Tiles
from workbench.ui.widgets import button, choice, column, label, offer, row, swatch, unmarked
from workbench.ui.workspace import Workspace


class Gallery(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.classes = choice("Class", self.refresh)
        self.tiles = Tiles("Boxes", self._describe, CloseUp.picture, (124, 124))
        self.tiles.opened.connect(self._open)
        self.tiles.selection_changed.connect(self._offer_actions)
        self.count = label(style="muted")
        self.menu = QMenu(self)
        self.change_button = button("Change class to")
        self.change_button.setMenu(self.menu)
        self.change_button.setProperty("menu", True)
        self.delete_button = button("Delete boxes", self._delete)
        top = row(self.classes, (self.count, 1), self.change_button, self.delete_button)
        self.setLayout(column(top, (self.tiles, 1)))
        keys = [
            Action(f"Class {n + 1}", (str((n + 1) % 10),), partial(self._give, n))
            for n in range(10)
        ]
        install(self.tiles, [*keys, Action("Delete boxes", ("Del", "Backspace"), self._delete)])

    def refresh(self) -> None:
        listed = self._workspace.classes
        offer(self.classes, [(each.name, each.id) for each in listed])
        self.menu.clear()
        for n, each in enumerate(listed):
            self.menu.addAction(swatch(each.colour), unmarked(each.name), partial(self._give, n))
        project, class_id = self._workspace.project, self.classes.currentData()
        self.tiles.show_items(boxes.ids_of_class(project, class_id) if listed else [])
        self._offer_actions()

    def _describe(self, ids: Sequence[int]) -> dict[int, Tile]:
        found = boxes.numbered(self._workspace.project, ids)
        about = photos.details(self._workspace.project, [box.photo for box in found])
        colours = {each.id: each.colour for each in self._workspace.classes}
        tiles = {}
        for box in found:
            photo, (x1, y1, x2, y2) = about[box.photo], box.corners
            drawn = ((box.corners, colours.get(box.class_id, "#fff")),)
            crop = CloseUp(photo.path, max(photo.width, photo.height), drawn)
            tiles[box.id] = Tile(
                crop,
                photo.file_name,
                f"{x2 - x1:.0f}×{y2 - y1:.0f}" + (", unsure" if box.ignore else ""),
            )
        return tiles

    def _offer_actions(self) -> None:
        chosen = len(self.tiles.selected())
        advice = (
            f"{chosen:,} selected"
            if chosen
            else "Select the wrong ones; a double click opens the photo"
        )
        self.count.setText(f"{counted(len(self.tiles.items), 'box')}. {advice}.")
        self.change_button.setEnabled(bool(chosen))
        self.delete_button.setEnabled(bool(chosen))

    def _give(self, position: int) -> None:
        if (ids := self.tiles.selected()) and position < len(self._workspace.classes):
            self._workspace.edit(boxes.reclassify, ids, self._workspace.classes[position].id)

    def _delete(self) -> None:
        if ids := self.tiles.selected():
            self._workspace.edit(boxes.delete, ids)

    def _open(self, box: int) -> None:
        for found in boxes.numbered(self._workspace.project, [box]):
            self._workspace.set_filter(Filter(class_id=found.class_id))
            self._workspace.go_to(found.photo)
            self._workspace.page_wanted.emit("label")
