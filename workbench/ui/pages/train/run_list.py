"""The runs, with scores that compare: on the same photos, and with today's labels."""

from collections.abc import Mapping, Sequence

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from workbench.domain.i18n import tr, tr_n
from workbench.domain.palette import run_colour
from workbench.domain.words import format_duration, format_score
from workbench.evaluation.learning import Trend
from workbench.project.compare import ranking
from workbench.project.compare.ranking import Scores
from workbench.project.train import learning, runs
from workbench.project.train.runs import Run
from workbench.reports import columns
from workbench.ui.table import Table
from workbench.ui.tasks import Task, TaskBar
from workbench.ui.widgets import column, label
from workbench.ui.workspace import Workspace

_Results = tuple[Scores, Scores, Mapping[int, Trend]]
"""On validation photos and on test photos, and how far each run has got."""
_ROWS_IN_VIEW = 3
_HEADER = (
    tr("Run"),
    tr("Started from"),
    tr("State"),
    tr("Learning"),
    tr("Time"),
    columns.VALIDATION_MAP50,
    columns.TEST_MAP50,
)


class RunList(QWidget):
    """It scores stored detections only, so that it starts no worker beside a training."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._project = workspace.project
        self._runs: Sequence[Run] = ()
        self._validation = self._test = Scores()
        self._trends: Mapping[int, Trend] = {}
        self.table, self.basis, self.bar = Table(), label(style="muted"), TaskBar()
        self.basis.setMinimumWidth(1)
        self.setLayout(column((self.table, 1), self.basis, self.bar))
        for signal in (workspace.changed, workspace.runs_changed):
            signal.connect(self._invalidate)

    def show_runs(self, listed: Sequence[Run]) -> None:
        self._runs = listed
        rows = [
            [
                run.name,
                run.start_title,
                run.state.label,
                self._trends[run.id].label if run.usable and run.id in self._trends else "",
                format_duration(run.seconds or 0),
                _score_text(run, self._validation) or _own_score_text(run),
                _score_text(run, self._test),
            ]
            for run in listed
        ]
        self.table.fill(_HEADER, rows, [run_colour(run.id) for run in listed])
        self.table.setFixedHeight(self.table.height_for(min(len(listed), _ROWS_IN_VIEW)))
        self.basis.setText(self._describe_basis())
        self.basis.setVisible(bool(self.basis.text()))

    def showEvent(self, event: QShowEvent) -> None:
        # Compare and Deploy may have stored detections meanwhile.
        self.bar.restart(tr("Scoring"), self._score, self._show_scores)

    def _invalidate(self) -> None:
        if self.isVisible():
            self.bar.restart(tr("Scoring"), self._score, self._show_scores)
        else:
            self._show_scores((Scores(), Scores(), self._trends))

    def _score(self, task: Task) -> _Results:
        judged = {run.id: learning.judge(self._project, run) for run in runs.listed(self._project)}
        trends = {run: each.trend for run, each in judged.items() if each}
        validation = ranking.rank(self._project, progress=task.progress).validation
        return validation, ranking.test_scores(self._project, task.progress), trends

    def _show_scores(self, results: _Results) -> None:
        self._validation, self._test, self._trends = results
        if self.isVisible():
            self.show_runs(self._runs)

    def _describe_basis(self) -> str:
        sentences = []
        if self._validation.photos:
            validation = tr_n(
                "{count} validation photo", "{count} validation photos", self._validation.photos
            )
            test = tr_n("{count} test photo", "{count} test photos", self._test.photos)
            sentences.append(
                tr(
                    "Scored with today's labels, on the same {validation} and {test}.",
                    validation=validation,
                    test=test,
                )
                if self._test.photos
                else tr(
                    "Scored with today's labels, on the same {validation}.", validation=validation
                )
            )
        if any(
            _own_score_text(run) and not _score_text(run, self._validation) for run in self._runs
        ):
            sentences.append(
                tr("A score in brackets is the run's own, and may be of other photos.")
            )
        return "\n".join(sentences)


def _score_text(run: Run, scores: Scores) -> str:
    scored = run.comparable and run.id in scores.by_run
    return format_score(scores.by_run[run.id].map50) if scored else ""


def _own_score_text(run: Run) -> str:
    return "" if run.val_map50 is None else f"({format_score(run.val_map50)})"
