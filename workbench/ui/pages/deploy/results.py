"""A survey on the page: its photos as they come, and then its figures."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QTimer, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QWidget

from workbench.domain.i18n import tr
from workbench.domain.scale import Scale
from workbench.imaging.decode import open_photo, upright
from workbench.inference.predictor import PhotoDetections
from workbench.inference.severity_outputs import percent_text
from workbench.project.labels.scale import read_scale
from workbench.project.survey import surveys
from workbench.project.survey.surveys import StoredSurvey
from workbench.ui import dialogs
from workbench.ui.chart import CHART_THREAD
from workbench.ui.contact_sheet import ContactSheet
from workbench.ui.image_cache import to_qt
from workbench.ui.report_panel import ReportPanel
from workbench.ui.tasks import TaskBar
from workbench.ui.thumbnails import Thumbnail, ThumbnailGrid
from workbench.ui.widgets import Tab, Tabs, button, card, column, row
from workbench.ui.workspace import Workspace


@dataclass(frozen=True, eq=False)
class _Preview:
    detections: PhotoDetections
    scale: Scale | None

    def image(self, longest_edge: int = 480, *, captioned: bool = False) -> Image.Image:
        with open_photo(self.detections.path) as image:
            resized = upright(image, longest_edge)
        return self.detections.draw(resized, self.scale, captioned=captioned)

    def thumbnail(self) -> Thumbnail:
        photo, severity = self.detections.photo, self.detections.severity
        counts = sorted(zip(photo.counts, self.detections.card.classes, strict=True), reverse=True)
        notes = [f"{name}: {count}" for count, name in counts if count]
        if severity is not None and severity.percent is not None:
            percent = percent_text(severity.percent, self.scale)
            notes.insert(0, tr("Severity {percent}", percent=percent))
        note = ", ".join(notes) or tr("Nothing found")
        return Thumbnail(
            self, photo.name, tr("Trained on. {counts}", counts=note) if photo.trained else note
        )


class Results(QWidget):
    def __init__(self, workspace: Workspace, survey_choice: QWidget) -> None:
        super().__init__()
        self._workspace = workspace
        self._previews: list[_Preview] = []
        self.survey: StoredSurvey | None = None
        self.thumbnails = ThumbnailGrid(
            tr("Detections"), self._describe, _Preview.image, (296, 222)
        )
        self.thumbnails.opened.connect(self._enlarge)
        self.thumbnails.selection_changed.connect(self._enable)
        self.tables, self.charts, self.reliability = ReportPanel(), ReportPanel(), ReportPanel()
        self.tabs = Tabs(
            [
                Tab("photos", tr("Photos"), self.thumbnails),
                Tab("tables", tr("Survey"), card(self.tables)),
                Tab("charts", tr("Charts"), card(self.charts)),
                Tab("reliability", tr("The model's errors"), card(self.reliability)),
            ]
        )
        self.tabs.currentChanged.connect(self._fill)
        for each in (self.tables, self.charts):
            each.picked.connect(self._filter_photos)
        self.bar = TaskBar()
        self._all_button = button(tr("All photos"), partial(self._filter_photos, None), "link")
        self.label_button = button(tr("Label the selected photos"), self._import_selected)
        self.label_button.setToolTip(
            tr("Select those that the model got wrong. Once labelled, they teach the next one.")
        )
        self._file_buttons = [
            button(tr("Open the report"), self._open_report),
            button(tr("Open the folder"), self._open_folder),
        ]
        self._refresh_timer = QTimer(self, singleShot=True, interval=200)
        self._refresh_timer.timeout.connect(partial(self._filter_photos, None))
        top = row(
            self.tabs.button_row,
            self._all_button,
            None,
            self.label_button,
            *self._file_buttons,
            survey_choice,
        )
        self.setLayout(column(top, self.bar, (self.tabs, 1)))
        self.present(None)

    def present(self, survey: StoredSurvey | None) -> None:
        """Without one, the page is cleared for photos that are about to come."""
        self.survey, self._scale = survey, read_scale(self._workspace.project)
        shown = survey.detections if survey else ()
        self._previews = [_Preview(each, self._scale) for each in shown]
        self._refresh_timer.stop()
        self.thumbnails.show_items([])
        self._filter_photos(None)
        for each in self._file_buttons:
            each.setEnabled(survey is not None)
        for tab in ("tables", "charts", "reliability"):
            self.tabs.buttons[tab].setEnabled(bool(survey and survey.detections))

    def add(self, detections: PhotoDetections) -> None:
        self._previews.append(_Preview(detections, self._scale))
        if not self._refresh_timer.isActive():
            self._refresh_timer.start()

    def _filter_photos(self, positions: Sequence[int] | None) -> None:
        self.tabs.show_tab("photos")
        self.thumbnails.show_items(range(len(self._previews)) if positions is None else positions)
        self._all_button.setVisible(positions is not None)
        self._enable()

    def _describe(self, items: Sequence[int]) -> dict[int, Thumbnail]:
        return {n: self._previews[n].thumbnail() for n in items}

    def _enable(self) -> None:
        self.label_button.setEnabled(bool(self.thumbnails.selected()))

    def _fill(self) -> None:
        if self.survey is None:
            return
        from workbench.reports import survey_report

        match self.tabs.current_id:
            case "tables":
                self.tables.offer(survey_report.tables(self.survey.summary))
            case "charts":
                self.charts.offer(survey_report.charts(self.survey.summary))
            case "reliability":
                self.reliability.offer(survey_report.model_errors(self.survey.summary))

    def _enlarge(self, item: int) -> None:
        def show(image: Image.Image) -> None:
            sheet = ContactSheet(tr("Photo"))
            sheet.show_images([to_qt(image)])
            dialogs.show(
                self, self._previews[item].detections.photo.name, (sheet, 1), size=(1000, 680)
            )

        preview = self._previews[item]
        self.bar.start(tr("Opening"), lambda _: preview.image(1600, captioned=True), show)

    def _import_selected(self) -> None:
        chosen = [self._previews[n].detections for n in self.thumbnails.selected()]
        project = self._workspace.project

        def show_imported(result: tuple[list[int], list[str]]) -> None:
            imported, problems = result
            if imported:
                self._workspace.show_photos(imported, "label")
            if problems:
                dialogs.show_lines(
                    self.window(), tr("Import report"), tr("Some photos are gone."), problems
                )

        self.bar.start(
            tr("Importing"),
            lambda task: surveys.import_photos(project, chosen, task.progress),
            show_imported,
        )

    def _open_report(self) -> None:
        def write(survey: StoredSurvey) -> Path:
            from workbench.reports.survey_report import write_report

            writer = partial(write_report, title=survey.title, model=survey.model)
            return surveys.add_report(self._workspace.project, survey, writer)

        if survey := self.survey:
            self.bar.start(
                tr("Writing the report"),
                lambda _: CHART_THREAD.submit(write, survey).result(),
                _open,
            )

    def _open_folder(self) -> None:
        if self.survey is not None:
            _open(self.survey.summary.out)


def _open(path: Path) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(str(path)))
