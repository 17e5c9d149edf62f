"""All that a run needs to go on after a stop, a kill or a power cut."""

import pickle
from pathlib import Path
from typing import Any

import torch

from workbench.domain.checksums import check_checkpoint
from workbench.domain.clock import working_seconds
from workbench.domain.errors import UserError
from workbench.domain.files import remove, replacing
from workbench.domain.i18n import tr
from workbench.jobs.events import Emit, Noted
from workbench.jobs.notes import checkpoint_not_saved

_SECONDS_APART = 15
_TIME_SHARE = 0.02


class Checkpoint:
    def __init__(self, file: Path, emit: Emit) -> None:
        self._file, self._emit = file, emit
        self._due = working_seconds()
        self._failed = False

    @property
    def due(self) -> bool:
        return working_seconds() >= self._due

    def load(self) -> dict[str, Any] | None:
        if not self._file.exists():
            return None
        check_checkpoint(self._file)
        try:
            state: dict[str, Any] = torch.load(self._file, "cpu", weights_only=True)
        except (OSError, pickle.UnpicklingError, RuntimeError, EOFError) as error:
            raise UserError(
                tr("{file} is damaged, so the run cannot go on; train again.", file=self._file)
            ) from error
        return state

    def save(self, state: dict[str, Any]) -> None:
        """A failure leaves the previous checkpoint as it was, and the training goes on."""
        began = working_seconds()
        try:
            self._write(state)
        except OSError as error:
            if not self._failed:
                self._emit(Noted(checkpoint_not_saved(error)))
            self._failed = True
        ended = working_seconds()
        self._due = ended + max(_SECONDS_APART, (ended - began) / _TIME_SHARE)

    def discard(self) -> None:
        remove(self._file)

    def _write(self, state: dict[str, Any]) -> None:
        self._file.parent.mkdir(parents=True, exist_ok=True)
        with replacing(self._file) as scratch, scratch.open("wb") as file:
            try:
                torch.save(state, file)
            except RuntimeError as error:
                # After a failed write, torch's zip writer fails again as it closes.
                if isinstance(error.__context__, OSError):
                    raise error.__context__ from None
                raise
