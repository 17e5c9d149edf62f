"""Good enough? One run class by class, with the advice's action beside it. Compare shows it too."""

from PySide6.QtWidgets import QWidget

from workbench.domain.i18n import tr, tr_n
from workbench.evaluation.advice import Remedy
from workbench.evaluation.assessment import Assessment
from workbench.project.labels import photos
from workbench.project.train.planning import Request
from workbench.reports import comparison_assessment
from workbench.ui.next_steps import next_steps
from workbench.ui.report_table import ReportTable
from workbench.ui.widgets import button, column, label, row
from workbench.ui.workspace import Workspace

TITLE = tr("Good enough?")


class AssessmentView(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.assessment: Assessment | None = None
        self.headline, self.basis = (
            label(style="strong", wrap=True),
            label(style="muted", wrap=True),
        )
        self.remedy_button, self.go_on_button = button("", self._act), button("", self._go_on)
        self.table = ReportTable()
        top = row((self.headline, 1), self.remedy_button, self.go_on_button)
        self.setLayout(column(top, (self.table, 1), self.basis, spacing=4))
        self.present(None)

    def present(self, assessment: Assessment | None) -> None:
        self.assessment = assessment
        self.headline.setText(assessment.headline if assessment else "")
        self.basis.setText(assessment.basis if assessment else "")
        self.remedy_button.setText(self._remedy_title(assessment) if assessment else "")
        self.remedy_button.setVisible(bool(self.remedy_button.text()))
        self.go_on_button.setVisible(assessment is not None and assessment.can_go_on)
        if assessment is None:
            self.table.setRowCount(0)
            return
        self.go_on_button.setText(
            tr_n("Train {count} minute more", "Train {count} minutes more", assessment.minutes)
        )
        item = comparison_assessment.item(assessment)
        self.table.present(item.title, item.table)

    def _remedy_title(self, assessment: Assessment) -> str:
        """Empty where there is nothing to do, or the other button does it."""
        match assessment.remedy:
            case Remedy.TRAIN_AGAIN:
                return tr_n(
                    "Train anew for {count} minute",
                    "Train anew for {count} minutes",
                    assessment.minutes,
                )
            case Remedy.MEND_LABELS:
                return tr("Check the labels")
            case Remedy.MORE_LABELS | Remedy.UNKNOWN:
                waiting = photos.not_done(self._workspace.project)
                return tr("Label more photos") if waiting else tr("Add more photos")
        return ""

    def _act(self) -> None:
        workspace = self._workspace
        if self.assessment is None:
            return
        if self.assessment.remedy == Remedy.TRAIN_AGAIN:
            self._train(Request(minutes=self.assessment.minutes))
        elif self.assessment.remedy == Remedy.MEND_LABELS:
            workspace.page_wanted.emit("dataset")
            next_steps(workspace).mistakes_wanted.emit()
        elif waiting := photos.not_done(workspace.project):
            workspace.show_photos(waiting, "label")
        else:
            workspace.page_wanted.emit("photos")

    def _go_on(self) -> None:
        if self.assessment is not None:
            self._train(Request(minutes=self.assessment.minutes, earlier=self.assessment.run))

    def _train(self, request: Request) -> None:
        self._workspace.page_wanted.emit("train")
        next_steps(self._workspace).training_wanted.emit(request)
