"""The health check's findings, each with its photos and its remedy."""

from functools import partial

from PySide6.QtWidgets import QWidget

from workbench.domain.photo import Status
from workbench.domain.snapshot import Snapshot
from workbench.project.checks import health
from workbench.project.checks.health import Finding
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
        self.bar.renew(
            "Checking",
            lambda task: health.check(self._workspace.project, task.progress),
            self._show,
        )

    def _show(self, findings: list[Finding]) -> None:
        cards = []
        for finding in findings:
            show = button(
                "Show the photos", partial(self._workspace.show_photos, list(finding.photos))
            )
            show.setEnabled(bool(finding.photos))
            remedy = button(finding.remedy, partial(self._mend, finding))
            remedy.setMinimumWidth(160)
            remedy.setEnabled(finding.remedy != health.KEEP)
            cards.append(card(row((label(finding.text, wrap=True), 1), show, remedy)))
        fine = (
            "No copies, doubled or tiny boxes, poor photos, thin classes or misspelt names "
            "were found."
        )
        content = panel(column(*cards, None)) if cards else empty_state("Nothing is amiss", fine)
        self._list.hold(content)
        self._list.setEnabled(True)

    def _mend(self, finding: Finding) -> None:
        if finding.apply_fix is None:
            self._workspace.set_filter(Filter(status=Status.UNLABELLED))
            self._workspace.page_wanted.emit("Label")
        else:
            self._workspace.edit(finding.apply_fix)
            self._workspace.reload()
            self._workspace.said.emit("Ctrl+Z takes that back.")
