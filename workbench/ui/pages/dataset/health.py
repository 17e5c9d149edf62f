"""The health check's findings, each with its photos and its remedy."""

from functools import partial

from PySide6.QtWidgets import QWidget

from workbench.domain.i18n import tr
from workbench.domain.photo import Status
from workbench.domain.snapshot import Snapshot
from workbench.project.checks import health
from workbench.project.checks.finding import Finding
from workbench.project.labels.photos import Filter
from workbench.ui.tasks import TaskBar
from workbench.ui.widgets import Scroller, button, card, column, empty_state, label, panel, row
from workbench.ui.workspace import Workspace


class HealthView(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.bar = TaskBar()
        self._list = Scroller()
        self.setLayout(column(self.bar, (self._list, 1)))

    def fill(self, snapshot: Snapshot) -> None:
        self._list.setEnabled(False)  # Its remedies were worked out for labels that have changed.
        self.bar.restart(
            tr("Checking"),
            lambda task: health.check(self._workspace.project, task.progress),
            self._show,
        )

    def _show(self, findings: list[Finding]) -> None:
        cards = []
        for finding in findings:
            show = button(
                tr("Show the photos"), partial(self._workspace.show_photos, list(finding.photos))
            )
            show.setEnabled(bool(finding.photos))
            remedy = button(finding.remedy, partial(self._apply_fix, finding))
            remedy.setMinimumWidth(160)
            remedy.setEnabled(finding.can_act)
            cards.append(card(row((label(finding.text, wrap=True), 1), show, remedy)))
        all_clear = tr(
            "No copies, doubled or tiny boxes, poor photos, thin classes or misspelt names "
            "were found."
        )
        content = (
            panel(column(*cards, None)) if cards else empty_state(tr("Nothing is amiss"), all_clear)
        )
        self._list.set_content(content)
        self._list.setEnabled(True)

    def _apply_fix(self, finding: Finding) -> None:
        if finding.apply_fix is None:
            self._workspace.set_filter(Filter(status=Status.UNLABELLED))
            self._workspace.page_wanted.emit("label")
        else:
            self._workspace.edit(finding.apply_fix)
            self._workspace.reload()
            self._workspace.status_message.emit(tr("Ctrl+Z takes that back."))
