"""Writes a run's model file."""

from functools import partial

from workbench.domain.i18n import tr
from workbench.project.deploy import exporting
from workbench.ui.pages.deploy.exporter import Exporter
from workbench.ui.pages.page import Page
from workbench.ui.widgets import button, card, column, emphasise, empty_state, label, panel, row
from workbench.ui.workspace import Workspace


class DeployPage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, workspace.runs_changed, workspace.changed)
        self.exporter = Exporter(workspace)
        self.exporter.written.connect(self._move_on)
        self.survey_button = button(
            tr("Go to Survey"), partial(workspace.page_wanted.emit, "survey")
        )
        about = tr(
            "The Survey page runs the model file on new photos, block by block, and follows the "
            "season. A colleague can use the same file in her own copy of the program."
        )
        use = card(
            label(tr("2. Use it"), "heading"),
            label(about, "muted", wrap=True),
            row(self.survey_button, None),
            None,
        )
        self._content = panel(column(row((card(self.exporter), 2), (use, 1)), None, margin=12))
        self._empty = empty_state(
            tr("No model to take to the field yet"),
            tr("Train first. Here a run becomes a model file, which surveys your blocks."),
            button(tr("Go to Train"), partial(workspace.page_wanted.emit, "train"), "primary"),
        )

    def refresh(self) -> None:
        self.exporter.refresh()
        has_file = exporting.newest(self.project) is not None
        emphasise(self.exporter.button, not has_file)
        emphasise(self.survey_button, has_file)
        self.display(self._content if self.exporter.runs.count() else self._empty)

    def _move_on(self) -> None:
        self.refresh()
        if self.isVisible():
            self.take_focus()
