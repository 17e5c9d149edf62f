"""The season's photos as a grid, and one at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from PIL import Image
from PySide6.QtWidgets import QStackedWidget

from workbench.agronomy.season import At, Place
from workbench.agronomy.survey import place_title
from workbench.domain.i18n import tr, tr_n
from workbench.project.survey import spot_checks, surveys, to_labels
from workbench.ui import dialogs
from workbench.ui.actions import Action, install
from workbench.ui.pages.survey.judge import Judge
from workbench.ui.pages.survey.model import SeasonModel, SeasonTab
from workbench.ui.pages.survey.photo_choice import PhotoChoice
from workbench.ui.pages.survey.thumbnails import EDGE, SIZE, note_on
from workbench.ui.tasks import TaskBar
from workbench.ui.thumbnails import Thumbnail, ThumbnailGrid
from workbench.ui.widgets import button, column, label, panel, row


@dataclass(frozen=True)
class _Picture:
    """A thumbnail's key. A new answer gives a new one."""

    row: int
    answer: object
    make: Callable[[], Image.Image] = field(compare=False)


class PhotosTab(SeasonTab):
    def __init__(self, model: SeasonModel) -> None:
        super().__init__(model)
        self.shown: list[At] = []
        self._open: int | None = None
        """The position in `shown` of the photo that is enlarged."""
        self._rows: object = None
        self.choice, self.bar = PhotoChoice(self.refresh), TaskBar()
        self.grid = ThumbnailGrid(tr("Detections"), self._describe, lambda key: key.make(), SIZE)
        self.grid.opened.connect(self._enlarge)
        self.grid.selection_changed.connect(self._enable)
        self.count = label(style="muted")
        self.label_button = button(tr("Label the selected photos"), self._import_selected)
        self.label_button.setToolTip(
            tr("Select those that the model got wrong. Once labelled, they teach the next one.")
        )
        find = button(tr("Find moved photos…"), self._find)
        top = row(self.choice, self.count, None, self.label_button, find)
        self._overview = panel(column(top, self.bar, (self.grid, 1)))

        self.judge, self.note = Judge(), label(style="muted", wrap=True)
        self.judge.edited.connect(self._save)
        keys = [
            Action(tr("Back to all (G)"), ("G",), self._close, id="photos.close"),
            Action(
                tr("Previous (A)"), ("A", "PgUp"), partial(self._step, -1), id="photos.previous"
            ),
            Action(tr("Next (D)"), ("D", "PgDown"), partial(self._step, 1), id="photos.next"),
        ]
        self._forget_button = button(tr("Restore the model's boxes"), self._forget)
        steps = (button(each.title, each.run) for each in keys)
        self._viewer = panel(
            column((self.judge, 1), row(*steps, (self.note, 1), self._forget_button))
        )
        install(self._viewer, keys)
        self._views = QStackedWidget()
        for each in (self._overview, self._viewer):
            self._views.addWidget(each)
        self.setLayout(column(self._views))

    def refresh(self) -> None:
        stored = self.model.stored
        rows, self._rows = self._rows, [each.ids for each in stored.surveys]
        if self._open is not None and rows == self._rows:  # Mending it must not move it.
            self._show_note()
            return
        self._open = None
        self._views.setCurrentWidget(self._overview)
        self.choice.offer(stored.season)
        before, self.shown = self.shown, self.choice.chosen(stored.season, self.model.group.name)
        if before != self.shown:
            self.grid.show_items([])
        self.grid.show_items(range(len(self.shown)))
        self.count.setText(tr_n("{count} photo", "{count} photos", len(self.shown)))
        self._enable()

    def show_places(self, places: Sequence[Place], kind: str = "all") -> None:
        self.choice.set_to(self.model.stored.season, places, kind)
        self._open = None
        self.refresh()

    def show_photo(self, at: At) -> None:
        photo = self.model.stored.season.photo(at)
        self.show_places([Place(photo.block, photo.day)])
        self._enlarge(self.shown.index(at))

    def _describe(self, items: Sequence[int]) -> dict[int, Thumbnail]:
        stored = self.model.stored

        def thumbnail(at: At) -> Thumbnail:
            answer = stored.season.surveys[at[0]].answers.get(at[1])
            make = partial(stored.results.picture, at, EDGE)
            key = _Picture(stored.surveys[at[0]].ids[at[1]], answer, make)
            return Thumbnail(key, stored.season.photo(at).name, self._note(at))

        return {n: thumbnail(self.shown[n]) for n in items}

    def _note(self, at: At) -> str:
        survey, scale = self.model.stored.season.surveys[at[0]], self.model.stored.scale
        note = note_on(survey.groups, survey.tallies_of(at[1]), int(survey.left_out[at[1]]), scale)
        return tr("Judged. {note}", note=note) if at[1] in survey.answers else note

    def _enable(self) -> None:
        self.label_button.setEnabled(bool(self.grid.selected()))

    def _enlarge(self, item: int) -> None:
        stored, self._open = self.model.stored, item
        photo, *upcoming = map(stored.detections, self.shown[item : item + 2])
        colours = stored.results.class_colours(photo.card)
        self.judge.show_photo(photo, colours, [each.path for each in upcoming])
        self._views.setCurrentWidget(self._viewer)
        self._show_note()
        self.judge.setFocus()

    def _show_note(self) -> None:
        if self._open is not None:
            at, season = self.shown[self._open], self.model.stored.season
            place = tr(
                "{number:,} of {photos:,}. {block}, {date}. {note}.",
                number=self._open + 1,
                photos=len(self.shown),
                block=place_title(season.photo(at).block),
                date=place_title(season.photo(at).day),
                note=self._note(at),
            )
            effect = tr("A box that you mend here counts for this photo only.")
            if season.surveys[at[0]].left_out[at[1]]:
                effect = tr("Mending it changes no figure.")
            self.note.setText(f"{place} {effect}")
            self._forget_button.setEnabled(at[1] in season.surveys[at[0]].answers)

    def _step(self, by: int) -> None:
        if self._open is not None:
            self._enlarge(min(max(self._open + by, 0), len(self.shown) - 1))

    def _close(self) -> None:
        self._open = None
        self.refresh()
        self.grid.setFocus()

    def _save(self) -> None:
        if self._open is not None:
            (position, photo), boxes = self.shown[self._open], self.judge.boxes
            if not self.model.change(
                lambda s: spot_checks.save_answers(s, position, {photo: boxes})
            ):
                self._step(0)

    def _forget(self) -> None:
        if self._open is not None:
            at = self.shown[self._open]
            self.model.change(lambda stored: spot_checks.forget_answer(stored, at))
            self._step(0)

    def _find(self) -> None:
        def show(found: tuple[int, int]) -> None:
            self.model.workspace.status_message.emit(surveys.describe_search(*found))
            self.model.changed.emit()

        if folder := dialogs.folder(self, tr("Choose the folder where the photos are now")):
            find = partial(surveys.find_photos, self.model.stored.project, folder)
            self.bar.start(tr("Looking for the photos"), lambda task: find(task.progress), show)

    def _import_selected(self) -> None:
        stored, chosen = self.model.stored, [self.shown[n] for n in self.grid.selected()]

        def show_imported(result: tuple[list[int], list[str]]) -> None:
            imported, problems = result
            if imported:
                self.model.workspace.show_photos(imported, "label")
            if problems:
                dialogs.show_lines(
                    self.window(), tr("Import report"), tr("Some photos are gone."), problems
                )

        self.bar.start(
            tr("Importing"),
            lambda task: to_labels.import_photos(
                stored.project, list(map(stored.detections, chosen)), task.progress
            ),
            show_imported,
        )
