"""A survey on the page: its photos as they come, and then its figures."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QTimer, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QWidget

from workbench.imaging.decode import opened, upright
from workbench.inference.outputs import marked
from workbench.inference.predictor import PhotoDetections
from workbench.project.survey import surveys
from workbench.project.survey.surveys import StoredSurvey
from workbench.ui import dialogs
from workbench.ui.chart import DRAWING
from workbench.ui.pictures import to_qt
from workbench.ui.report_panel import ReportPanel
from workbench.ui.sheet import Sheet
from workbench.ui.tasks import TaskBar
from workbench.ui.tiles import Tile, Tiles
from workbench.ui.widgets import Tabs, button, card, column, row
from workbench.ui.workspace import Workspace


@dataclass(frozen=True, eq=False)
class _Seen:
    found: PhotoDetections

    def picture(self, side: int = 480, *, captioned: bool = False) -> Image.Image:
        found = self.found
        with opened(found.path) as image:
            picture = upright(image, side)
        return marked(picture, found.width, found.boxes, found.classes, captioned=captioned)

    def tile(self) -> Tile:
        one = self.found.examined
        counts = sorted(zip(one.counts, self.found.classes, strict=True), reverse=True)
        note = ", ".join(f"{name}: {count}" for count, name in counts if count) or "Nothing found"
        return Tile(self, one.name, ("Trained on. " if one.trained else "") + note)


class Results(QWidget):
    def __init__(self, workspace: Workspace, which: QWidget) -> None:
        super().__init__()
        self._workspace = workspace
        self._seen: list[_Seen] = []
        self.kept: StoredSurvey | None = None
        self.tiles = Tiles("Detections", self._describe, _Seen.picture, (296, 222))
        self.tiles.opened.connect(self._enlarge)
        self.tiles.selection_changed.connect(self._enable)
        self.figures, self.charts, self.trust = ReportPanel(), ReportPanel(), ReportPanel()
        self.tabs = Tabs(
            {
                "Photos": self.tiles,
                "Survey": card(self.figures),
                "Charts": card(self.charts),
                "The model's errors": card(self.trust),
            }
        )
        self.tabs.currentChanged.connect(self._fill)
        for each in (self.figures, self.charts):
            each.picked.connect(self._narrow)
        self.bar = TaskBar()
        self._all = button("All photos", partial(self._narrow, None), "link")
        self.label_button = button("Label the selected photos", self._label)
        self.label_button.setToolTip(
            "Select those that the model got wrong. Once labelled, they teach the next one."
        )
        self._files = [
            button("Open the report", self._report),
            button("Open the folder", self._folder),
        ]
        self._soon = QTimer(self, singleShot=True, interval=200)
        self._soon.timeout.connect(partial(self._narrow, None))
        top = row(self.tabs.switches, self._all, None, self.label_button, *self._files, which)
        self.setLayout(column(top, self.bar, (self.tabs, 1)))
        self.present(None)

    def present(self, kept: StoredSurvey | None) -> None:
        """Without one, the page is cleared for photos that are about to come."""
        self.kept, self._seen = kept, [_Seen(each) for each in kept.found] if kept else []
        self._soon.stop()
        self.tiles.show_items([])
        self._narrow(None)
        for each in (*self._files, *list(self.tabs.buttons.values())[1:]):
            each.setEnabled(bool(kept and (kept.found or each in self._files)))

    def add(self, found: PhotoDetections) -> None:
        self._seen.append(_Seen(found))
        if not self._soon.isActive():
            self._soon.start()

    def _narrow(self, positions: Sequence[int] | None) -> None:
        self.tabs.setCurrentIndex(0)
        self.tiles.show_items(range(len(self._seen)) if positions is None else positions)
        self._all.setVisible(positions is not None)
        self._enable()

    def _describe(self, items: Sequence[int]) -> dict[int, Tile]:
        return {n: self._seen[n].tile() for n in items}

    def _enable(self) -> None:
        self.label_button.setEnabled(bool(self.tiles.selected()))

    def _fill(self, tab: int) -> None:
        if self.kept is None or not tab:
            return
        from workbench.reports import survey_report

        view = (self.figures, self.charts, self.trust)[tab - 1]
        make = (survey_report.tables, survey_report.charts, survey_report.trust)[tab - 1]
        view.offer(make(self.kept.summary))

    def _enlarge(self, item: int) -> None:
        def show(picture: Image.Image) -> None:
            sheet = Sheet("Photo")
            sheet.show_pictures([to_qt(picture)])
            dialogs.show(self, self._seen[item].found.examined.name, (sheet, 1), size=(1000, 680))

        seen = self._seen[item]
        self.bar.start("Opening", lambda _: seen.picture(1600, captioned=True), show)

    def _label(self) -> None:
        chosen = [self._seen[n].found for n in self.tiles.selected()]
        project = self._workspace.project

        def go(result: tuple[list[int], list[str]]) -> None:
            if result[0]:
                self._workspace.show_photos(result[0], "Label")
            if result[1]:
                dialogs.show_lines(
                    self.window(), "Import report", "Some photos are gone.", result[1]
                )

        self.bar.start(
            "Importing", lambda task: surveys.import_photos(project, chosen, task.progress), go
        )

    def _report(self) -> None:
        def write(kept: StoredSurvey) -> Path:
            from workbench.reports.survey_report import write_report

            writer = partial(write_report, title=kept.title, model=kept.model)
            return surveys.add_report(self._workspace.project, kept, writer)

        if kept := self.kept:
            self.bar.start(
                "Writing the report", lambda _: DRAWING.submit(write, kept).result(), _open
            )

    def _folder(self) -> None:
        if self.kept is not None:
            _open(self.kept.summary.out)


def _open(path: Path) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(str(path)))
