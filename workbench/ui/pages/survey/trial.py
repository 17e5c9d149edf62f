"""A field trial, from the season's blocks or from a table of her own scores."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtWidgets import QFormLayout, QStackedWidget

from workbench.agronomy.trial import Analysis, Layout, Transformation, Trial, analyse
from workbench.domain.errors import UserError, error_message
from workbench.domain.i18n import tr
from workbench.project.exchange import trial_tables
from workbench.project.survey import seasons, trials
from workbench.reports.report_item import LazyItem, ReportItem
from workbench.ui import dialogs
from workbench.ui.chart import CHART_THREAD
from workbench.ui.pages.survey.model import SeasonModel, SeasonTab
from workbench.ui.pages.survey.signing import ask_signature, report_folder
from workbench.ui.report_panel import ReportPanel
from workbench.ui.tasks import TaskBar
from workbench.ui.widgets import button, card, choice, column, label, panel, row, set_options

_TABLES = tr("Tables (*.csv *.tsv *.txt)")

Result = TypeVar("Result")


class TrialTab(SeasonTab):
    def __init__(self, model: SeasonModel) -> None:
        super().__init__(model)
        self.analysis: Analysis | None = None
        self._trial: Trial | None = None
        self._scores: Path | None = None
        self._plots: Path | None = None
        self.source = label(style="muted", wrap=True)
        self._season_button = button(tr("Use the season's photos"), self._use_season, "link")
        self.control, self.when = (
            choice(tr("Control"), self._analyse),
            choice(tr("Date"), self._analyse),
        )
        self.design = choice(tr("Layout"), self._analyse)
        options = [(each.label, each.value) for each in Transformation]
        self.transformation = choice(tr("Transformation"), self._analyse, options)
        self.save_button = button(tr("Write the trial's report…"), self._write, "primary")
        self.bar, self._writing = TaskBar(), TaskBar()
        form = QFormLayout(rowWrapPolicy=QFormLayout.RowWrapPolicy.WrapAllRows)
        for each in (self.control, self.design, self.transformation):
            form.addRow(each.accessibleName(), each)
        side = card(
            self.source,
            button(tr("Open a plot sheet…"), self._choose_plots),
            button(tr("Open a table of scores…"), self.choose_scores),
            self._season_button,
            form,
            None,
            self.save_button,
            self._writing,
            width=290,
        )
        self.verdict, self.remarks = label(style="strong", wrap=True), label("", "muted", wrap=True)
        self.panel, self.problem = ReportPanel(), label(wrap=True)
        self._results = card(row(self.when, (self.verdict, 1)), self.remarks, (self.panel, 1))
        self._views = QStackedWidget()
        self._waiting = card(self.problem, None)
        for view in (self._waiting, self._results):
            self._views.addWidget(view)
        self.setLayout(row((panel(column(self.bar, (self._views, 1))), 1), side))

    def refresh(self) -> None:
        scores, plots, model = self._scores, self._plots, self.model
        has_season = bool(model.stored.season.places)
        self._season_button.setVisible(has_season and bool(scores or plots))
        names = [path.name for path in (scores, plots) if path]
        listed = ", ".join(names if scores else [tr("the season's photos"), *names])
        self.source.setText(tr("From {sources}.", sources=listed) if scores or has_season else "")
        of_season = has_season and partial(
            trials.trial_of, model.stored.season, model.group, model.measure
        )

        def read() -> Trial:
            sheet = trial_tables.read_plot_sheet(plots) if plots else None
            if scores:
                return trial_tables.read_scores(scores, sheet)
            if not of_season:
                raise UserError(
                    tr("Open a table with the columns treatment, replicate, date and value.")
                )
            return of_season(sheet)

        self.bar.restart(tr("Reading the trial"), lambda _: _or_message(read), self._use)

    def choose_scores(self) -> bool:
        if path := dialogs.file(self, tr("Choose a table of scores"), _TABLES):
            self._scores = path
            self.invalidate()
        return path is not None

    def _choose_plots(self) -> None:
        if path := dialogs.file(self, tr("Choose a plot sheet"), _TABLES):
            self._plots = path
            self.refresh()

    def _use_season(self) -> None:
        self._scores = self._plots = None
        self.refresh()

    def _use(self, trial: Trial | str) -> None:
        self._trial = None if isinstance(trial, str) else trial
        for each in (self.control, self.design, self.transformation):
            each.setEnabled(self._trial is not None)
        if isinstance(trial, str):
            self._show_problem(trial)
            return
        set_options(self.control, [(tr("Choose…"), ""), *((n, n) for n in trial.treatments)])
        layouts = dict.fromkeys([trial.layout, Layout.RANDOM])
        if self.design.count() != len(layouts):
            self.design.clear()
        set_options(self.design, [(each.label, each.value) for each in layouts])
        self._analyse()

    def _analyse(self) -> None:
        if self._trial is None:
            return
        if not (control := self.control.currentData()):
            self._show_problem(
                tr("Choose the control: the treatment that the others are compared with.")
            )
            return
        layout, scale = (
            Layout(self.design.currentData()),
            Transformation(self.transformation.currentData()),
        )
        work = partial(_analysed, partial(analyse, self._trial, control, layout, scale))
        self.bar.restart(tr("Working it out"), lambda _: _or_message(work), self._show)

    def _show_problem(self, text: str) -> None:
        self.analysis = None
        self.problem.setText(text)
        self._views.setCurrentWidget(self._waiting)
        self.save_button.setEnabled(False)

    def _show(self, analysis: Analysis | str) -> None:
        from workbench.reports import trial_items as items

        if isinstance(analysis, str):
            self._show_problem(analysis)
            return
        self.analysis = analysis
        by_date = {each.date: each for each in reversed(analysis.assessments)}
        set_options(self.when, [(items.title_of(each), day) for day, each in by_date.items()])
        self.when.setVisible(len(by_date) > 1)
        one = by_date[self.when.currentData()]
        self.verdict.setText(items.verdict(analysis, one))
        self.remarks.setText(" ".join([items.design(analysis), *items.remarks(analysis, one)]))
        means = items.means_table(one)
        offered = [
            ReportItem(
                id="means",
                title=tr("Means"),
                table=means,
                draw=partial(items.draw_means, analysis, one),
            ),
            ReportItem(id="anova", title=tr("Analysis of variance"), table=items.anova_table(one)),
        ]
        if len(by_date) > 1:
            draw = partial(items.draw_curves, analysis)
            offered.append(
                ReportItem(
                    id="curves", title=tr("Each treatment over time"), table=means, draw=draw
                )
            )
        self.panel.offer([LazyItem.of(each) for each in offered])
        self._views.setCurrentWidget(self._results)
        self.save_button.setEnabled(True)

    def _write(self) -> None:
        from workbench.reports.document import PDF
        from workbench.reports.trial_report import write_files

        project, analysis = self.model.workspace.project, self.analysis
        signature = ask_signature(self, seasons.read_notes(project).signature, with_map=False)
        if signature is None or analysis is None:
            return
        self.model.change_notes(signature=signature)
        title = self._scores.stem if self._scores else project.folder.name
        out = report_folder(project, f"trial {title}")
        self._writing.start(
            tr("Writing the report"),
            lambda _: CHART_THREAD.submit(write_files, analysis, out, title, signature).result(),
            lambda _: self.model.open_report(out / PDF),
        )


def _analysed(work: Callable[[], Analysis]) -> Analysis:
    """In a task's thread, which also pays for the import."""
    from workbench.reports import trial_report  # noqa: F401

    return work()


def _or_message(work: Callable[[], Result]) -> Result | str:
    """Most seasons are no trial, which is no reason for a warning."""
    try:
        return work()
    except (UserError, OSError) as error:
        return error_message(error)
