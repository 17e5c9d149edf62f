"""Makes a run's fast counterpart for the field, and says what the speed costs."""

import math
from dataclasses import dataclass

from workbench.api import discovery
from workbench.domain.clock import working_seconds
from workbench.domain.errors import Cancelled
from workbench.domain.i18n import tr
from workbench.domain.progress import Progress
from workbench.domain.words import format_score
from workbench.jobs import events
from workbench.jobs.job import MeasureJob
from workbench.jobs.supervisor import Supervisor
from workbench.project.dataset import snapshots
from workbench.project.store.folder import Project
from workbench.project.train import predictions, runs, scoring, training
from workbench.project.train.planning import Request
from workbench.project.train.run import Run

MINUTES = 4.0
_ARITHMETIC_RATIO = 3.8
"""Three times the speed takes more than that, as some work a photo does not shrink."""
_MIN_SIZE = 128


@dataclass(frozen=True)
class FieldModel:
    run: Run
    teacher: Run
    speed_up: float
    """On this computer, from decoded pixels to boxes."""
    map50: float | None
    teacher_map50: float | None
    basis: str
    """What both were scored on."""

    def __str__(self) -> str:
        values = {"run": self.run.id, "teacher": self.teacher.id, "times": self.speed_up}
        if self.map50 is None:
            return tr("Run {run} is {times:.1f} times as fast as run {teacher}.", **values)
        summary = tr(
            "Run {run} is {times:.1f} times as fast as run {teacher}, and scores {score} "
            "against {teacher_score}.",
            score=format_score(self.map50),
            teacher_score=format_score(self.teacher_map50),
            **values,
        )
        return f"{summary} {self.basis}"


def request_for(teacher: Run, minutes: float) -> Request:
    """The teacher's own weights go on learning at a smaller size, without its costly switches."""
    switches, gain = discovery.detectors().named(teacher.recipe.detector).faster(teacher.recipe)
    size = teacher.recipe.size / math.sqrt(max(_ARITHMETIC_RATIO / gain, 1))
    settings = {"size": min(max(32 * round(size / 32), _MIN_SIZE), teacher.recipe.size)}
    if (teacher.recipe.window or 0) >= settings["size"] and not teacher.recipe.tile:
        settings["window"] = settings["size"]  # Yet smaller crops would cut most large boxes.
    return Request(
        minutes=minutes,
        settings=settings,
        switches=switches,
        earlier=teacher.id,
        field_model=True,
    )


def make(
    project: Project, teacher_id: int, minutes: float, supervisor: Supervisor, progress: Progress
) -> FieldModel:
    """After a stop, the run that it leaves can be resumed."""

    def listen(_: int, event: events.Event) -> None:
        if isinstance(event, events.Progressed) and not supervisor.stopping:
            progress(event.share, tr("Training the field model"))

    teacher = runs.get(project, teacher_id)
    runs.require_weights(project, teacher)
    request = request_for(teacher, minutes)
    (run,) = training.train(project, request, supervisor, listen, working_seconds(), progress)
    if supervisor.stopping:
        raise Cancelled
    evaluation = scoring.score_runs(project, [teacher.id, run.id], supervisor, progress)
    scores = {entry.run.id: entry.score.map50 for entry in evaluation.entries}
    photos = snapshots.load(project, run.snapshot_id).snapshot.photos
    photo = next(each for each in photos if each.path.is_file())
    job = MeasureJob(tuple(predictions.predict_job(project, r, (photo,)) for r in (teacher, run)))
    progress(0, tr("Measuring speed"))
    fps = [event.fps for event in supervisor.run_job(job) if isinstance(event, events.Measured)]
    if len(fps) < 2:
        raise Cancelled
    return FieldModel(
        run, teacher, fps[1] / fps[0], scores[run.id], scores[teacher.id], evaluation.basis
    )
