"""The runs, with scores that compare: on the same photos, and with today's labels."""

from collections.abc import Sequence

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from workbench.domain.palette import run_colour
from workbench.domain.words import counted, duration, points
from workbench.project.compare import ranking
from workbench.project.compare.ranking import Scores
from workbench.project.train.runs import Run
from workbench.ui.table import Table
from workbench.ui.tasks import Task, TaskBar
from workbench.ui.widgets import column, label
from workbench.ui.workspace import Workspace

_HEADER = ("Run", "Started from", "State", "Time", "Validation mAP50", "Test mAP50")


class RunList(QWidget):
    """It scores stored detections only, so that it starts no worker beside a training."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._project = workspace.project
        self._runs: Sequence[Run] = ()
        self._validation = self._test = Scores()
        self.table, self.basis, self.bar = Table(), label(style="muted", wrap=True), TaskBar()
        self.setLayout(column((self.table, 1), self.basis, self.bar))
        for signal in (workspace.changed, workspace.runs_changed):
            signal.connect(self._outdate)

    def show_runs(self, listed: Sequence[Run]) -> None:
        self._runs = listed
        rows = [
            [
                run.name,
                run.start["title"],
                run.state,
                duration(run.seconds or 0),
                _figure(run, self._validation) or _own_figure(run),
                _figure(run, self._test),
            ]
            for run in listed
        ]
        self.table.fill(_HEADER, rows, [run_colour(run.id) for run in listed])
        self.basis.setText(self._in_words())
        self.basis.setVisible(bool(self.basis.text()))

    def showEvent(self, event: QShowEvent) -> None:
        # Compare and Deploy may have stored detections meanwhile.
        self.bar.renew("Scoring", self._score, self._take_scores)

    def _outdate(self) -> None:
        if self.isVisible():
            self.bar.renew("Scoring", self._score, self._take_scores)
        else:
            self._take_scores((Scores(), Scores()))

    def _score(self, task: Task) -> tuple[Scores, Scores]:
        validation = ranking.rank(self._project, progress=task.progress).validation
        return validation, ranking.test_scores(self._project, task.progress)

    def _take_scores(self, scores: tuple[Scores, Scores]) -> None:
        self._validation, self._test = scores
        if self.isVisible():
            self.show_runs(self._runs)

    def _in_words(self) -> str:
        sentences = []
        if self._validation.photos:
            validation = counted(self._validation.photos, "validation photo")
            test = counted(self._test.photos, "test photo")
            sentences.append(
                f"Scored with today's labels, on the same {validation} and {test}."
                if self._test.photos
                else f"Scored with today's labels, on the same {validation}."
            )
        if any(_own_figure(run) and not _figure(run, self._validation) for run in self._runs):
            sentences.append("A score in brackets is the run's own, and may be of other photos.")
        return " ".join(sentences)


def _figure(run: Run, scores: Scores) -> str:
    scored = run.comparable and run.id in scores.by_run
    return points(scores.by_run[run.id].map50) if scored else ""


def _own_figure(run: Run) -> str:
    return "" if run.val_map50 is None else f"({points(run.val_map50)})"
