"""All of the project's photos: add them, find them, and change many at once."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from PySide6.QtGui import QShowEvent

from workbench.domain.i18n import tr, tr_as, tr_n
from workbench.domain.photo import Split, Status
from workbench.imaging.thumbnails import thumbnail
from workbench.project.labels import photos
from workbench.project.labels.photos import Details
from workbench.ui import dialogs, theme
from workbench.ui.pages.page import Page
from workbench.ui.pages.photos import places
from workbench.ui.pages.photos.filters import Filters
from workbench.ui.pages.photos.gallery import Gallery
from workbench.ui.tasks import TaskBar
from workbench.ui.thumbnails import Thumbnail, ThumbnailGrid
from workbench.ui.widgets import Tab, Tabs, button, column, empty_state, label, panel, row
from workbench.ui.workspace import Workspace

_SPLITS_IN_CAPTION = {
    Split.TRAIN: tr_as("photo in a list", "training"),
    Split.VAL: tr_as("photo in a list", "validation"),
    Split.TEST: tr_as("photo in a list", "test"),
}


class PhotosPage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, workspace.changed)
        self._filtered_by = workspace.filter
        self.filters = Filters(workspace)
        self.thumbnails = ThumbnailGrid(
            tr("Photos"), self._describe, partial(thumbnail, self.project.cache)
        )
        self.thumbnails.opened.connect(self._label)
        self.thumbnails.selection_changed.connect(self._update_actions)
        self.gallery = Gallery(workspace)
        self.bar = TaskBar(ask_before_closing=True)
        self.count, self.chosen = label(style="muted"), label(style="muted")
        self.count.setMinimumWidth(1)
        self.chosen.setMinimumWidth(1)
        self.places_button = button(tr("Site, block, stage…"), self._set_places)
        self.done_button = button(tr("Mark done"), self._mark_done)
        self.reopen_button = button(tr("Reopen"), self._reopen)
        self.remove_button = button(tr("Remove"), self._remove)
        self._bulk = self.places_button, self.done_button, self.reopen_button, self.remove_button
        grid = panel(column(self.filters, (self.thumbnails, 1), row((self.chosen, 1), *self._bulk)))
        self.tabs = Tabs(
            [Tab("photos", tr("Photos"), grid), Tab("boxes", tr("Boxes by class"), self.gallery)]
        )
        self.tabs.currentChanged.connect(self.invalidate)
        self.label_button = button(tr_as("verb", "Label"), self._label_next, "primary")
        self.top = row(
            self.tabs.button_row,
            (self.count, 1),
            button(tr("Add a folder…"), self._add_folder),
            button(tr("Add files or a zip…"), self._add_files),
            button(tr("Export labels…"), self._export),
            self.label_button,
        )
        self._content = panel(column(self.top, self.bar, (self.tabs, 1), margin=12, spacing=10))
        self.first_button = button(tr("Add a folder…"), self._add_folder, "primary")
        self._empty = empty_state(
            tr("Drop photos, folders or a zip here"),
            tr(
                "They are copied into the project, so the memory card can go back in the camera. "
                "Labels from another tool that lie with them come along."
            ),
            self.first_button,
            button(tr("Add files or a zip…"), self._add_files),
        )
        self.initial_focus = self.thumbnails

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():  # What was labelled in the meantime may not pass the filter.
            self.workspace.reload()
        super().showEvent(event)

    def refresh(self) -> None:
        only_filtered = self._filtered_by != self.workspace.filter
        self._filtered_by = self.workspace.filter
        statuses = photos.statuses(self.project)
        self.display(self._content if statuses else self._empty)
        self.count.setText(_status_counts(statuses))
        if self.tabs.current_id == "boxes" and not only_filtered:
            self.gallery.refresh()
            return
        self.tabs.show_tab("photos")
        self.filters.refresh(options=not only_filtered or not self.filters.classes.count())
        self.thumbnails.show_items(self.workspace.shown)
        if only_filtered:
            self.thumbnails.scrollToTop()
        self._update_actions()

    def _describe(self, ids: Sequence[int]) -> dict[int, Thumbnail]:
        dots = {Status.DONE: theme.current().accent, Status.IN_PROGRESS: "#E69F00"}
        return {
            photo.id: Thumbnail(photo.path, photo.name, _caption(photo), dots.get(photo.status, ""))
            for photo in photos.details(self.project, ids).values()
        }

    def _update_actions(self) -> None:
        ids = self.thumbnails.selected()
        for each in self._bulk:
            each.setEnabled(bool(ids))
        if len(ids) == 1:
            self.chosen.setText(_metadata(photos.details(self.project, ids)[ids[0]]))
        elif ids:
            self.chosen.setText(tr_n("{count} selected", "{count} selected", len(ids)))
        elif self.thumbnails.items:
            self.chosen.setText(
                tr_n(
                    "Showing {count} photo. A double click opens one, and Ctrl+A selects all.",
                    "Showing {count} photos. A double click opens one, and Ctrl+A selects all.",
                    len(self.thumbnails.items),
                )
            )
        else:
            self.chosen.setText(tr("No photo passes this filter."))

    def _add_folder(self) -> None:
        if folder := dialogs.folder(self, tr("Choose a folder of photos")):
            self.workspace.import_wanted.emit([folder])

    def _add_files(self) -> None:
        self.workspace.import_wanted.emit(
            dialogs.files(self, tr("Choose photos, label files or zips"))
        )

    def _export(self) -> None:
        from workbench.ui.pages.photos.exporting import export_labels

        export_labels(self.workspace, self.bar)

    def _label(self, photo: int | None) -> None:
        self.workspace.go_to(photo)
        self.workspace.page_wanted.emit("label")

    def _label_next(self) -> None:
        done = set(photos.matching(self.project, photos.Filter(status=Status.DONE)))
        waiting = (photo for photo in self.workspace.shown if photo not in done)
        self._label(next(iter(self.thumbnails.selected() or waiting), None))

    def _set_places(self) -> None:
        places.ask(self.workspace, self.thumbnails.selected())

    def _mark_done(self) -> None:
        ids = self.thumbnails.selected()
        if needing_review := set(photos.needing_recheck(self.project)).intersection(ids):
            question = tr(
                "Disputed, partly read or reopened for another look: {photos}. Marked done, any "
                "missing box teaches the model to overlook such objects. Are their labels "
                "complete?",
                photos=tr_n("{count} photo", "{count} photos", len(needing_review)),
            )
            answer = dialogs.ask(
                self, question, tr("Leave those as they are"), tr("Yes, mark them done")
            )
            if answer is None:
                return
            if answer == 0:
                ids = [photo for photo in ids if photo not in needing_review]
        unboxed = set(photos.unboxed_and_not_done(self.project)).intersection(ids)
        if unboxed:
            question = tr(
                "Without any box: {photos}. Marked done, they teach the model what healthy looks "
                "like. Are they healthy?",
                photos=tr_n("{count} photo", "{count} photos", len(unboxed)),
            )
            answer = dialogs.ask(
                self, question, tr("Leave those as they are"), tr("Yes, they are healthy")
            )
            if answer is None:
                return
            if answer == 0:
                ids = [photo for photo in ids if photo not in unboxed]
        self.workspace.edit(photos.set_status, ids, Status.DONE)

    def _reopen(self) -> None:
        self.workspace.edit(photos.set_status, self.thumbnails.selected(), Status.IN_PROGRESS)

    def _remove(self) -> None:
        ids = self.thumbnails.selected()
        if self.workspace.edit(photos.remove, ids):
            self.workspace.reload()
            self.workspace.status_message.emit(
                tr_n(
                    "Removed {count} photo. Ctrl+Z brings it back.",
                    "Removed {count} photos. Ctrl+Z brings them back.",
                    len(ids),
                )
            )


def _status_counts(statuses: Counter[Status]) -> str:
    done, started, new = (
        statuses[each] for each in (Status.DONE, Status.IN_PROGRESS, Status.UNLABELLED)
    )
    counts = (
        (done, tr_n("{count} done", "{count} done", done)),
        (started, tr_n("{count} in progress", "{count} in progress", started)),
        (new, tr_n("{count} unlabelled", "{count} unlabelled", new)),
    )
    listed = ", ".join(text for count, text in counts if count)
    return tr_n(
        "{count} photo: {statuses}", "{count} photos: {statuses}", statuses.total(), statuses=listed
    )


def _caption(photo: Details) -> str:
    """A list of the status, the content and the split."""
    parts = [photo.status.title]
    if photo.boxes and photo.status != Status.UNLABELLED:
        parts.append(tr_n("{count} box", "{count} boxes", photo.boxes))
    elif photo.status == Status.DONE:
        parts.append(tr_as("photo in a list", "healthy"))
    if photo.status == Status.DONE and photo.split:
        parts.append(_SPLITS_IN_CAPTION[photo.split])
    return ", ".join(parts)


def _metadata(photo: Details) -> str:
    parts = [
        f"{photo.width}×{photo.height}",
        f"{photo.taken_at:%Y-%m-%d %H:%M}".removesuffix(" 00:00") if photo.taken_at else "",
        f"{photo.latitude:.5f}, {photo.longitude:.5f}" if photo.latitude is not None else "",
        photo.site and tr("site {name}", name=photo.site),
        photo.block and tr("block {name}", name=photo.block),
        photo.stage and tr("stage {name}", name=photo.stage),
    ]
    return "  ·  ".join(filter(None, parts))
