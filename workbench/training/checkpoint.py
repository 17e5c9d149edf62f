"""All that a run needs to go on after a stop, a kill or a power cut."""

import pickle
import time
from pathlib import Path
from typing import Any

import torch

from workbench.domain.errors import UserError
from workbench.domain.files import replacing
from workbench.jobs.events import Emit, Noted

_SECONDS_APART = 15
_TIME_SHARE = 0.02


class Checkpoint:
    def __init__(self, file: Path, emit: Emit) -> None:
        self._file, self._emit = file, emit
        self._due = time.monotonic()
        self._failed = False

    @property
    def due(self) -> bool:
        return time.monotonic() >= self._due

    def load(self) -> dict[str, Any] | None:
        if not self._file.exists():
            return None
        try:
            state: dict[str, Any] = torch.load(self._file, "cpu", weights_only=True)
        except (OSError, pickle.UnpicklingError, RuntimeError, EOFError) as error:
            raise UserError(
                f"{self._file} is damaged, so the run cannot go on; train again."
            ) from error
        return state

    def save(self, state: dict[str, Any]) -> None:
        """A full disk leaves the previous checkpoint as it was, and the training goes on."""
        began = time.monotonic()
        try:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            with replacing(self._file) as scratch, scratch.open("wb") as file:
                torch.save(state, file)
        except (OSError, RuntimeError):  # torch's zip writer turns the first into the second.
            if not self._failed:
                self._emit(
                    Noted("The disk is full, so a stopped run would go on from further back.")
                )
            self._failed = True
        ended = time.monotonic()
        self._due = ended + max(_SECONDS_APART, (ended - began) / _TIME_SHARE)

    def discard(self) -> None:
        self._file.unlink(missing_ok=True)
