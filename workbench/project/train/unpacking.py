"""Brings a packed run back, if its files are whole and it has trained further than at home."""

import json
import math
import pickle
import re
import shutil
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from workbench.domain import codec
from workbench.domain.checksums import check_checkpoint, read_weights, weights_metadata
from workbench.domain.errors import UserError
from workbench.domain.i18n import tr
from workbench.domain.staging import recover, staged
from workbench.jobs import events
from workbench.jobs.job import CHECKPOINT, WEIGHTS
from workbench.project.store.folder import Project
from workbench.project.train import packing, runs
from workbench.project.train.runs import Run, State
from workbench_db.legacy_notes import parse_notes

Position = tuple[float, float]
"""How far a run has come: the share of its schedule, and its steps."""
_FINISHED: Position = (math.inf, math.inf)
_UNKNOWN: Position = (1.0, 0.0)
"""Unfinished, and without a checkpoint. Only a finished run is surely further."""
_STARTED = re.compile(rb'\{("event"|"version": \d+, "kind"): "Started"')


@dataclass(frozen=True)
class _Pack:
    history: list[events.Event]
    weights: bytes
    position: Position

    @property
    def seconds(self) -> float:
        ended = (each for each in self.history if isinstance(each, events.EpochEnded))
        return max((each.seconds for each in ended), default=0)


def unpack(project: Project, folder: Path) -> Run:
    """All or nothing. A pack that holds nothing new changes nothing."""
    if not (folder / packing.IDENTITY).is_file():
        raise UserError(
            tr(
                "{folder} is not a packed run; choose the folder that holds job.json.",
                folder=folder,
            )
        )
    run = packing.run_of(project, folder)
    if run is None:
        raise UserError(tr("{folder} was packed by another project; open that one.", folder=folder))
    pack = _read_pack(folder)
    with runs.locked(project, run.id):
        recover(project.run_folder(run.id))
        run = next(each for each in runs.stored_runs(project) if each.id == run.id)
        if _is_ahead(project, run, pack, folder):
            _import_pack(project, run, pack, folder)
    return runs.get(project, run.id)


def _read_pack(folder: Path) -> _Pack:
    """Checks each file, and that they are of the same moment."""
    if not (folder / WEIGHTS).is_file():
        raise UserError(
            tr(
                "{folder} has not been trained yet; run `{command}` in it.",
                folder=folder,
                command=packing.COMMAND,
            )
        )
    history = _history(folder)
    finished = history[-1] == events.Finished(stopped=False)
    ended = isinstance(history[-1], events.Finished | events.Failed)
    position = _FINISHED if finished else _UNKNOWN
    try:
        weights = read_weights(folder / WEIGHTS)
    except UserError as error:
        raise _damaged(folder / WEIGHTS) from error
    if not finished and (folder / CHECKPOINT).is_file():
        position = _position(folder / CHECKPOINT)
    saves = [each for each in history if isinstance(each, events.WeightsSaved)]
    weights_match_history = bool(saves) and _fitness(weights) == saves[-1].fitness
    if not weights_match_history or (position == _UNKNOWN and not ended):
        raise UserError(
            tr(
                "The files in {folder} are incomplete or from different moments, so nothing was "
                "changed. Stop the training there, and copy the whole folder again.",
                folder=folder,
            )
        )
    return _Pack(history, weights, position)


def _history(folder: Path) -> list[events.Event]:
    file = folder / events.EVENTS
    lines = file.read_bytes().splitlines() if file.is_file() else []
    history = []
    for line in lines:
        # After a power cut, the next start's first event follows what is left of a line.
        begin = max((match.start() for match in _STARTED.finditer(line)), default=0)
        try:
            history += _events_in(line[begin:])
        except ValueError as error:
            raise _damaged(file) from error
    if not history:
        raise _damaged(file)
    return history


def _events_in(line: bytes) -> list[events.Event]:
    """A pack runs the code that it was made with, so its lines may be of the codec's version 1."""
    match json.loads(line):
        case {"event": "Noted", "text": str(text)}:  # not translated
            return [codec.from_plain({"note": note}, events.Noted) for note in parse_notes(text)]
        case {"event": kind, **fields}:
            line = json.dumps({"version": codec.VERSION, "kind": kind, "fields": fields}).encode()
    return [codec.from_line(line, events.Event)]


def _is_ahead(project: Project, run: Run, pack: _Pack, folder: Path) -> bool:
    """Refuses a pack that would take the run back. Whatever is lost at home does not count."""
    home = project.run_folder(run.id)
    weights, position = None, None
    with suppress(UserError):
        weights = read_weights(home / WEIGHTS)
        position = _FINISHED if run.state == State.FINISHED else _UNKNOWN
    if run.state != State.FINISHED:
        with suppress(UserError, FileNotFoundError):
            position = _position(home / CHECKPOINT)
    if position is None:
        return True
    same = weights == pack.weights
    if pack.position == position and (same or weights is None):
        # The files may be here without their record, as after a restored backup.
        return not same or run.best_epoch is None or (run.seconds or 0) < pack.seconds
    if position == _UNKNOWN and same:
        return True
    further = pack.position > position and pack.position != _UNKNOWN
    if not further or (weights is not None and _fitness(pack.weights) < _fitness(weights)):
        raise UserError(
            tr(
                "Run {run} is already as far or further in this project than in {folder}, so "
                "nothing was changed. If you have a later copy of that folder, choose that.",
                run=run.id,
                folder=folder,
            )
        )
    return True


def _import_pack(project: Project, run: Run, pack: _Pack, folder: Path) -> None:
    resumable = pack.position not in (_FINISHED, _UNKNOWN)
    with (
        ExitStack() as transaction,  # It commits once the files are in their places.
        staged(project.run_folder(run.id), obsolete=[CHECKPOINT]) as arriving,
    ):
        (arriving / WEIGHTS).write_bytes(pack.weights)
        if resumable:
            check_checkpoint(shutil.copyfile(folder / CHECKPOINT, arriving / CHECKPOINT))
        runs.replay_events(
            project, transaction.enter_context(project.writing()), run.id, pack.history
        )


def _fitness(weights: bytes) -> float:
    return float(weights_metadata(weights).get("fitness", -math.inf))


class _WithoutTensors(pickle.Unpickler):
    """Reads the plain values of torch's pickle. It imports nothing, so it runs no code of it."""

    def find_class(self, module: str, name: str) -> Any:
        return lambda *_: {}

    def persistent_load(self, pid: Any) -> None:
        return None


def _position(checkpoint: Path) -> Position:
    try:
        check_checkpoint(checkpoint)
        with ZipFile(checkpoint) as archive:
            (name,) = (each for each in archive.namelist() if each.endswith("/data.pkl"))
            with archive.open(name) as file:
                schedule = _WithoutTensors(file).load()["schedule"]
        return schedule["share"], schedule["step"]
    except (UserError, ValueError, LookupError, TypeError, pickle.UnpicklingError) as error:
        raise _damaged(checkpoint) from error


def _damaged(file: Path) -> UserError:
    return UserError(
        tr(
            "{file} is missing, damaged or cut short, so nothing was changed. "
            "Copy the whole folder again.",
            file=file,
        )
    )
