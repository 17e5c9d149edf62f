"""The surveys that make up the season, and what can be changed of each."""

from functools import partial

from workbench.agronomy.survey import UNFAMILIAR, UNKNOWN
from workbench.domain.i18n import tr
from workbench.project.survey import surveys
from workbench.ui import dialogs
from workbench.ui.pages.survey.curves import date_field, date_in
from workbench.ui.pages.survey.model import SeasonModel, SeasonTab
from workbench.ui.table import Table
from workbench.ui.widgets import button, card, column, label, row


class SurveyListTab(SeasonTab):
    def __init__(self, model: SeasonModel) -> None:
        super().__init__(model)
        self.table = Table()
        self.table.setAccessibleName(tr("Surveys"))
        self.table.itemSelectionChanged.connect(self._enable)
        self.keep_button = button("", self._toggle_unfamiliar)
        self.date_button = button(tr("Set the date…"), lambda: ask_date(model, self._position))
        self.problems_button = button(tr("Problems with some files"), self._show_problems)
        buttons = (
            button(tr("Open the folder"), self._open_folder),
            self.date_button,
            self.keep_button,
            self.problems_button,
            None,
            button(tr("Remove from the season"), self._remove),
        )
        self.setLayout(column(card((self.table, 1), row(*buttons))))

    def refresh(self) -> None:
        stored, chosen = self.model.stored, max(self.table.currentRow(), 0)
        header = tr("Survey"), tr("Model file"), tr("Photos"), tr("Left out"), tr("Judged")
        rows = [
            [
                *(f"{each.number}. {each.title}", each.model, f"{len(survey.photos):,}"),
                *(f"{len(survey.photos) - len(survey.counted):,}", f"{len(survey.answers):,}"),
            ]
            for each, survey in zip(stored.surveys, stored.season.surveys, strict=True)
        ]
        self.table.fill(header, rows[::-1], text_columns=2)
        self.table.selectRow(min(chosen, len(rows) - 1))
        self._enable()

    @property
    def _position(self) -> int:
        return max(len(self.model.stored.surveys) - 1 - max(self.table.currentRow(), 0), 0)

    def _enable(self) -> None:
        survey = self.model.stored.season.surveys[self._position]
        self.keep_button.setText(
            tr("Leave out unfamiliar photos")
            if survey.keeps_unfamiliar
            else tr("Count unfamiliar photos…")
        )
        self.keep_button.setEnabled(bool((survey.photos.flags & UNFAMILIAR).any()))
        self.date_button.setEnabled(any(photo.day == UNKNOWN for photo in survey.photos.listed))
        self.problems_button.setEnabled(bool(self.model.stored.surveys[self._position].problems))

    def _toggle_unfamiliar(self) -> None:
        stored = self.model.stored
        keep = not stored.season.surveys[self._position].keeps_unfamiliar
        question = tr(
            "The model's record does not hold for unfamiliar photos. With them, this survey's "
            "figures are raw counts until you make a spot check. One that you have begun must be "
            "extended to them, and your answers stay."
        )
        if not keep or dialogs.ask(self, question, tr("Count them")) is not None:
            number = stored.surveys[self._position].number
            self.model.save(partial(surveys.keep_unfamiliar, stored.project, number, keep))
            self.model.reload_wanted.emit()

    def _show_problems(self) -> None:
        source = self.model.stored.surveys[self._position]
        lines = list(map(str, source.problems))
        dialogs.show_lines(self.window(), tr("Problems with some files"), source.title, lines)

    def _open_folder(self) -> None:
        dialogs.open_path(self.model.stored.surveys[self._position].folder)

    def _remove(self) -> None:
        workspace = self.model.workspace
        workspace.edit(surveys.set_removed, self.model.stored.surveys[self._position].number)
        workspace.status_message.emit(tr("Undo brings the survey back."))


def ask_date(model: SeasonModel, position: int) -> None:
    source, day = model.stored.surveys[position], date_field()
    about = label(
        tr("When were the undated photos of “{title}” taken?", title=source.title), wrap=True
    )
    if dialogs.form(model.workspace.window, tr("Date"), tr("Save"), about, day):
        model.save(partial(surveys.set_date, model.stored.project, source.number, date_in(day)))
        model.reload_wanted.emit()
