"""The season: new photos, their figures, spot checks, trials and the report."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget

from workbench.agronomy.class_groups import ClassGroup
from workbench.agronomy.measures import MEASURE_BY_ID
from workbench.agronomy.outlook import latest_visit, main_measure, ranked_groups
from workbench.agronomy.season import At
from workbench.agronomy.survey import UNKNOWN
from workbench.domain.i18n import tr, tr_as, tr_n
from workbench.inference.batch import Summary
from workbench.inference.outputs import PDF
from workbench.inference.results import Results
from workbench.project.survey import seasons
from workbench.project.survey.seasons import StoredSeason
from workbench.reports.survey_words import left_out
from workbench.ui import dialogs
from workbench.ui.chart import CHART_THREAD
from workbench.ui.pages.page import Page
from workbench.ui.pages.survey.curves import CurvesTab
from workbench.ui.pages.survey.figures import LatestTab, MapTab
from workbench.ui.pages.survey.model import SeasonModel
from workbench.ui.pages.survey.photos import PhotosTab
from workbench.ui.pages.survey.signing import ask_signature, report_folder
from workbench.ui.pages.survey.spot_check import SpotCheckTab
from workbench.ui.pages.survey.starter import Starter
from workbench.ui.pages.survey.survey_list import SurveyListTab, ask_date
from workbench.ui.pages.survey.thumbnails import Arrivals
from workbench.ui.pages.survey.trial import TrialTab
from workbench.ui.tasks import TaskBar
from workbench.ui.widgets import (
    Notice,
    Tab,
    Tabs,
    button,
    choice,
    column,
    emphasise,
    empty_state,
    panel,
    row,
    set_options,
)
from workbench.ui.workspace import Workspace


class SurveyPage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, workspace.runs_changed, workspace.changed)
        self.loaded = self._wants_trial = False
        model = self.model = SeasonModel(workspace)
        model.reload_wanted.connect(self.refresh)
        model.places_wanted.connect(self._show_places)
        model.photo_wanted.connect(self._show_photo)
        self.starter, self.arrivals = Starter(self.project), Arrivals()
        self.starter.changed.connect(self._display)
        self.starter.photo_seen.connect(self.arrivals.add)
        self.starter.finished.connect(self._finish_survey)
        self.loading, self.writing = TaskBar(), TaskBar()
        self.loading.ended.connect(self._display)
        self.report_button = button(tr("Report…"), self._write_report)
        self.left_out = Notice(button(tr("Show them"), self._show_left_out))
        self.undated = Notice(button(tr("Set the date…"), self._ask_date))
        self.group = choice(tr("Class"), self._pick_group)
        self.measure = choice(tr("Measure"), self._pick_measure)
        self.latest, self.curves, self.map = LatestTab(model), CurvesTab(model), MapTab(model)
        self.photos, self.spot_check = PhotosTab(model), SpotCheckTab(model)
        self.trial, self.surveys = TrialTab(model), SurveyListTab(model)
        self.tabs = Tabs(
            [
                Tab("latest", tr("Latest visit"), self.latest),
                Tab("season", tr("Season"), self.curves),
                Tab("map", tr("Map"), self.map),
                Tab("photos", tr_as("tab", "Photos"), self.photos),
                Tab("spot_check", tr("Spot check"), self.spot_check),
                Tab("trial", tr("Trial"), self.trial),
                Tab("surveys", tr("Surveys"), self.surveys),
            ]
        )
        self.latest.check_button.clicked.connect(lambda: self.tabs.show_tab("spot_check"))
        self.tabs.currentChanged.connect(self._show_notices)
        choices = row(self.tabs.button_row, None, self.group, self.measure)
        self._figures = panel(column(choices, self.left_out, self.undated, (self.tabs, 1)))
        self._first = empty_state(
            tr("No survey yet"),
            tr("Survey a folder of new photos. Each folder inside it counts as a block."),
            button(tr("Analyse a table of my own scores…"), self._open_scores),
        )
        self._body, self._blank = QStackedWidget(), panel(column())
        for each in (self._blank, self._first, self.arrivals, self._figures):
            self._body.addWidget(each)
        top, bars = (
            row(self.starter, None, self.report_button),
            (self.starter.bar, self.loading, self.writing),
        )
        self._content = panel(column(top, *bars, (self._body, 1), margin=12))
        self._empty = empty_state(
            tr("No model to survey with yet"),
            tr("Write a model file on the Deploy page. Here it surveys your blocks."),
            button(tr("Go to Deploy"), partial(workspace.page_wanted.emit, "deploy"), "primary"),
            button(tr("I have a model file…"), self.starter.choose_model),
            button(tr("Analyse a table of my own scores…"), self._open_scores),
        )

    def refresh(self) -> None:
        self.loading.restart(tr("Opening the season"), lambda _: self._read(), self._show_season)
        self._display()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._display()

    def _read(self) -> tuple[StoredSeason, list[ClassGroup]]:
        stored = seasons.load(self.project)
        return stored, ranked_groups(stored.season)

    def _show_season(self, read: tuple[StoredSeason, list[ClassGroup]]) -> None:
        self.model.stored, groups = read
        self.loaded, picked = True, self.group.currentData()
        set_options(self.group, [(group.title, group.name) for group in groups])
        for name, tab in self.tabs.buttons.items():
            tab.setEnabled(bool(groups) or name == "trial")
        for each in (self.group, self.measure):
            each.setVisible(bool(groups))
        self._display()
        if groups:
            self._pick_group(keep_measure=picked == self.group.currentData())
        else:
            self.tabs.show_tab("trial")
            self.trial.invalidate()
        self._show_notices()

    def _display(self) -> None:
        self.starter.refresh()
        has_season = self.loaded and bool(self.model.stored.surveys)
        has_figures, busy = has_season or self._wants_trial, self.starter.bar.busy
        if busy or (self.arrivals.items and self.loading.busy):
            self._body.setCurrentWidget(self.arrivals)
            self.arrivals.setFocus()
        else:
            self.arrivals.clear()
            views = self._figures if has_figures else self._first
            self._body.setCurrentWidget(views if self.loaded else self._blank)
        self.report_button.setEnabled(has_season and not busy)
        emphasise(self.starter.folder_button, not has_figures)
        emphasise(self.report_button, has_season)
        is_empty = self.loaded and not has_figures and self.starter.model is None
        self.display(self._empty if is_empty else self._content)

    def _pick_group(self, *, keep_measure: bool = False) -> None:
        stored = self.model.stored
        group = self.model.group = stored.season.groups[self.group.currentData()]
        set_options(self.measure, [(measure.title, measure.id) for measure in group.measures])
        if not keep_measure:
            main = main_measure(stored.season, group, stored.notes)
            self.measure.setCurrentIndex(group.measures.index(main))
        self._pick_measure()

    def _pick_measure(self) -> None:
        self.model.measure = MEASURE_BY_ID[self.measure.currentData()]
        self.model.changed.emit()

    def _show_notices(self) -> None:
        season, first = self.model.stored.season, self.tabs.current_id == "latest"
        self.left_out.show_text(left_out(season, latest_visit(season)), when=first)
        undated = len(season.photos_at(season.visits.get(UNKNOWN, [])))
        text = tr_n(
            "{count} photo has no date, so it cannot join the season's curves.",
            "{count} photos have no date, so they cannot join the season's curves.",
            undated,
        )
        self.undated.show_text(text, when=undated and self.tabs.current_id in ("latest", "season"))

    def _finish_survey(self, summary: Summary) -> None:
        self.tabs.show_tab("latest")
        self.refresh()
        self.workspace.status_message.emit(str(summary))
        if problems := list(map(str, summary.problems)):
            dialogs.show_lines(
                self.window(), tr("Problems with some files"), str(summary), problems
            )

    def _show_places(self, positions: Sequence[int]) -> None:
        self.tabs.show_tab("photos")
        self.photos.show_places([self.model.stored.season.places[n] for n in positions])

    def _show_photo(self, at: At) -> None:
        self.tabs.show_tab("photos")
        self.photos.show_photo(at)

    def _show_left_out(self) -> None:
        self.tabs.show_tab("photos")
        self.photos.show_places(latest_visit(self.model.stored.season), "left_out")

    def _ask_date(self) -> None:
        season = self.model.stored.season
        ask_date(self.model, season.photos_at(season.visits[UNKNOWN])[-1][0])

    def _open_scores(self) -> None:
        if self.trial.choose_scores():
            self._wants_trial = True
            self._display()

    def _write_report(self) -> None:
        stored = self.model.stored
        if signature := ask_signature(self, stored.notes.signature, with_map=True):
            self.model.change_notes(signature=signature)
            results = replace(stored.results, notes=replace(stored.notes, signature=signature))
            out = report_folder(self.project, signature.site or self.project.folder.name)
            self.writing.start(
                tr("Writing the report"),
                lambda _: CHART_THREAD.submit(_write, results, out).result(),
                lambda _: self.model.open_report(out / PDF),
            )


def _write(results: Results, out: Path) -> None:
    from workbench.reports.survey_report import write_files

    write_files(results, out)
