"""All of the project's photos: add them, find them, and change many at once."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtGui import QShowEvent

from workbench.domain.photo import Status
from workbench.domain.words import SPLIT_NAMES, counted
from workbench.imaging.thumbnails import thumbnail
from workbench.project.labels import photos
from workbench.project.labels.photos import Details
from workbench.ui import dialogs, theme
from workbench.ui.pages.page import Page
from workbench.ui.pages.photos import places
from workbench.ui.pages.photos.filters import Filters
from workbench.ui.pages.photos.gallery import Gallery
from workbench.ui.tasks import TaskBar
from workbench.ui.tiles import Tile, Tiles
from workbench.ui.widgets import Tabs, button, column, empty_state, label, panel, row
from workbench.ui.workspace import Workspace


class PhotosPage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, workspace.changed)
        self._filtered_by = workspace.filter
        self.filters = Filters(workspace)
        self.tiles = Tiles("Photos", self._describe, partial(thumbnail, self.project.cache))
        self.tiles.opened.connect(self._label)
        self.tiles.selection_changed.connect(self._offer_actions)
        self.gallery = Gallery(workspace)
        self.bar = TaskBar(precious=True)
        self.count, self.chosen = label(style="muted"), label(style="muted")
        self.count.setMinimumWidth(1)
        self.chosen.setMinimumWidth(1)
        self.places_button = button("Site, block, stage…", self._set_places)
        self.done_button = button("Mark done", self._mark_done)
        self.reopen_button = button("Reopen", self._reopen)
        self.remove_button = button("Remove", self._remove)
        self._bulk = self.places_button, self.done_button, self.reopen_button, self.remove_button
        grid = panel(column(self.filters, (self.tiles, 1), row((self.chosen, 1), *self._bulk)))
        self.tabs = Tabs({"Photos": grid, "Boxes by class": self.gallery})
        self.tabs.currentChanged.connect(self.outdate)
        self.label_button = button("Label", self._label_next, "primary")
        self.top = row(
            self.tabs.switches,
            (self.count, 1),
            button("Add a folder…", self._add_folder),
            button("Add files or a zip…", self._add_files),
            button("Export labels…", self._export),
            self.label_button,
        )
        self._content = panel(column(self.top, self.bar, (self.tabs, 1), margin=12, spacing=10))
        self.first_button = button("Add a folder…", self._add_folder, "primary")
        self._empty = empty_state(
            "Drop photos, folders or a zip here",
            "They are copied into the project, so the memory card can go back in the camera. "
            "Labels from another tool that lie with them come along.",
            self.first_button,
            button("Add files or a zip…", self._add_files),
        )
        self.keyed = self.tiles

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():  # What was labelled in the meantime may not pass the filter.
            self.workspace.reload()
        super().showEvent(event)

    def refresh(self) -> None:
        only_filtered = self._filtered_by != self.workspace.filter
        self._filtered_by = self.workspace.filter
        statuses = photos.statuses(self.project)
        self.display(self._content if statuses else self._empty)
        parts = ", ".join(
            f"{statuses[each]:,} {each}" for each in reversed(Status) if statuses[each]
        )
        self.count.setText(f"{counted(statuses.total(), 'photo')}: {parts}")
        if self.tabs.currentWidget() is self.gallery and not only_filtered:
            self.gallery.refresh()
            return
        self.tabs.setCurrentIndex(0)
        self.filters.refresh(options=not only_filtered or not self.filters.classes.count())
        self.tiles.show_items(self.workspace.shown)
        if only_filtered:
            self.tiles.scrollToTop()
        self._offer_actions()

    def _describe(self, ids: Sequence[int]) -> dict[int, Tile]:
        dots = {Status.DONE: theme.current().accent, Status.IN_PROGRESS: "#E69F00"}
        return {
            photo.id: Tile(photo.path, photo.name, _note(photo), dots.get(photo.status, ""))
            for photo in photos.details(self.project, ids).values()
        }

    def _offer_actions(self) -> None:
        ids = self.tiles.selected()
        for each in self._bulk:
            each.setEnabled(bool(ids))
        if len(ids) == 1:
            self.chosen.setText(_facts(photos.details(self.project, ids)[ids[0]]))
        elif ids:
            self.chosen.setText(f"{len(ids):,} selected")
        elif self.tiles.items:
            shown = counted(len(self.tiles.items), "photo")
            self.chosen.setText(
                f"Showing {shown}. A double click opens one, and Ctrl+A selects all."
            )
        else:
            self.chosen.setText("No photo passes this filter.")

    def _add_folder(self) -> None:
        if folder := dialogs.folder(self, "Choose a folder of photos"):
            self.workspace.import_wanted.emit([folder])

    def _add_files(self) -> None:
        self.workspace.import_wanted.emit(dialogs.files(self, "Choose photos, label files or zips"))

    def _export(self) -> None:
        from workbench.ui.pages.photos.exporting import export_labels

        export_labels(self.workspace, self.bar)

    def _label(self, photo: int | None) -> None:
        self.workspace.go_to(photo)
        self.workspace.page_wanted.emit("label")

    def _label_next(self) -> None:
        done = set(photos.matching(self.project, photos.Filter(status=Status.DONE)))
        waiting = (photo for photo in self.workspace.shown if photo not in done)
        self._label(next(iter(self.tiles.selected() or waiting), None))

    def _set_places(self) -> None:
        places.ask(self.workspace, self.tiles.selected())

    def _mark_done(self) -> None:
        ids = self.tiles.selected()
        if doubted := set(photos.in_doubt(self.project)).intersection(ids):
            question = (
                f"Disputed, partly read or reopened for another look: "
                f"{counted(len(doubted), 'photo')}. Marked done, any missing box teaches the "
                "model to overlook such objects. Are their labels complete?"
            )
            answer = dialogs.ask(self, question, "Leave those as they are", "Yes, mark them done")
            if answer is None:
                return
            ids = ids if answer else [photo for photo in ids if photo not in doubted]
        bare = set(photos.unboxed_and_not_done(self.project)).intersection(ids)
        if bare:
            question = (
                f"Without any box: {counted(len(bare), 'photo')}. Marked done, they teach the "
                "model what healthy looks like. Are they healthy?"
            )
            answer = dialogs.ask(self, question, "Leave those as they are", "Yes, they are healthy")
            if answer is None:
                return
            ids = ids if answer else [photo for photo in ids if photo not in bare]
        self.workspace.edit(photos.mark, ids, Status.DONE)

    def _reopen(self) -> None:
        self.workspace.edit(photos.mark, self.tiles.selected(), Status.IN_PROGRESS)

    def _remove(self) -> None:
        ids = self.tiles.selected()
        if self.workspace.edit(photos.remove, ids):
            self.workspace.reload()
            self.workspace.said.emit(
                f"Removed {counted(len(ids), 'photo')}. Ctrl+Z brings them back."
            )


def _note(photo: Details) -> str:
    if photo.status == Status.UNLABELLED:
        return "Unlabelled"
    content = counted(photo.boxes, "box") if photo.boxes else "healthy"
    if photo.status == Status.DONE:
        return f"Done, {content}" + (f", {SPLIT_NAMES[photo.split].lower()}" if photo.split else "")
    return "In progress" + (f", {content}" if photo.boxes else "")


def _facts(photo: Details) -> str:
    facts = [
        f"{photo.width}×{photo.height}",
        f"{photo.taken_at:%Y-%m-%d %H:%M}".removesuffix(" 00:00") if photo.taken_at else "",
        f"{photo.latitude:.5f}, {photo.longitude:.5f}" if photo.latitude is not None else "",
        photo.site and f"site {photo.site}",
        photo.block and f"block {photo.block}",
        photo.stage and f"stage {photo.stage}",
    ]
    return "  ·  ".join(filter(None, facts))
