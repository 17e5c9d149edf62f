"""Imports in the background: plan from the files, ask the user, then copy."""

from __future__ import annotations

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer

from workbench.domain.i18n import tr
from workbench.project.store.undo import Edit
from workbench.ui import dialogs
from workbench.ui.tasks import Task, TaskBar
from workbench.ui.workspace import Workspace

if TYPE_CHECKING:
    from workbench.project.exchange.importing.plan import Plan
    from workbench.project.exchange.importing.store import Report


class Importer(TaskBar):
    """Whatever is dropped during an import waits its turn."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(ask_before_closing=True)
        self._workspace = workspace
        self._waiting: list[list[Path]] = []
        self._archives = ExitStack()
        self._asking = False
        self._undo_step: tuple[int, Edit] | None = None
        """How many steps of undo came before the import under way, and its own."""
        self._reload_timer = QTimer(self, singleShot=True)
        self._reload_timer.timeout.connect(workspace.reload_keeping_photo)
        self.ended.connect(self._start_next)

    def add(self, paths: list[Path]) -> None:
        if paths:
            self._waiting.append(paths)
            self._start_next()

    def abandon(self) -> None:
        super().abandon()
        self._reload_timer.stop()
        self._archives.close()

    def _start_next(self) -> None:
        if self.busy or self._asking:
            return
        self._add_undo_step()
        self._archives.close()
        self._reload_timer.start(0)
        if self._waiting:
            paths = self._waiting.pop(0)
            self.start(
                tr("Looking at the files"), lambda task: self._plan(task, paths), self._store
            )

    def _plan(self, task: Task, paths: list[Path]) -> Plan:
        from workbench.project.exchange.importing import plan, sources

        project = self._workspace.project
        source = self._archives.enter_context(sources.open_sources(paths))
        planned = plan.make(project, source, task.progress)
        task.progress(1, tr("Looking at the files"))  # The last chance for Cancel to be heard.
        return planned

    def _store(self, plan: Plan) -> None:
        from workbench.project.exchange.importing.store import store
        from workbench.ui.import_preview import ask_choices

        self._asking = True
        try:
            choices = ask_choices(self._workspace, plan)
        finally:
            self._asking = False
        if choices is None:
            return

        edit = Edit(tr("the import's changes to photos that were here"))
        # Edits that are made while it runs may build on it, and so are undone first.
        self._undo_step = len(self._workspace.history.done), edit

        def work(task: Task) -> Report:
            project = self._workspace.project
            return store(
                project,
                plan,
                choices,
                task.progress,
                lambda: task.message_sent.emit(None),
                edit=edit,
            )

        self.start(tr("Importing"), work, self._show_report, self._reload_soon)

    def _add_undo_step(self) -> None:
        step, self._undo_step = self._undo_step, None
        if step is not None:
            self._workspace.add_to_history(*step)

    def _reload_soon(self, _: None) -> None:
        if not self._reload_timer.isActive():
            self._reload_timer.start(1000 if self._workspace.shown else 0)

    def _show_report(self, report: Report) -> None:
        sentences = [report.summary]
        if report.changed:
            sentences.append(tr("Ctrl+Z takes those changes back."))
        self._workspace.status_message.emit(" ".join(sentences))
        if report.problems or report.notes:
            lines = [*report.problems, *report.notes]
            dialogs.show_lines(self.window(), tr("Import report"), report.summary, lines)
