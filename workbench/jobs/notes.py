"""What the user should know about a run: an id with values, put into words when it is shown."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from workbench.domain.errors import error_message
from workbench.domain.i18n import tr, tr_n


class NoteId(StrEnum):
    """The values are stored with runs."""

    NO_VALIDATION_BOXES = "no_validation_boxes"
    LOSS_NOT_FINITE = "loss_not_finite"
    BATCH_REDUCED = "batch_reduced"
    VALIDATION_SHORTENED = "validation_shortened"
    CHECKPOINT_NOT_SAVED = "checkpoint_not_saved"
    WEIGHTS_NOT_DOWNLOADED = "weights_not_downloaded"
    WEIGHTS_DAMAGED = "weights_damaged"
    DETECTOR_LEFT_OUT = "detector_left_out"
    DETECTOR_SUBSTITUTED = "detector_substituted"
    DETECTOR_WON_BEFORE = "detector_won_before"
    OUTLINES_NOT_PROPOSED = "outlines_not_proposed"
    TAUGHT = "taught"
    RIVAL_ON_TRUST = "rival_on_trust"
    RIVAL_CUT_SHORT = "rival_cut_short"
    VERBATIM = "verbatim"
    """Text from before notes had ids, which matched none of them."""


@dataclass(frozen=True)
class Note:
    id: NoteId
    values: Mapping[str, int | float | str] = field(default_factory=dict)
    """The arguments of its entry in `_SENTENCES`."""

    @property
    def text(self) -> str:
        return _SENTENCES[self.id](**self.values)


def checkpoint_not_saved(error: OSError) -> Note:
    cause: dict[str, int | str] = {
        "errno": error.errno or 0,
        "reason": error.strerror or str(error),  # The operating system's words.
        "path": str(error.filename2 or error.filename or ""),
    }
    return Note(NoteId.CHECKPOINT_NOT_SAVED, cause)


def _describe_lost_checkpoint(**cause: Any) -> str:
    lost = tr("A checkpoint was not saved, so a stopped run would go on from further back.")
    if not cause:
        return lost
    error = OSError(cause["errno"], cause["reason"], cause["path"] or None)
    return f"{lost} {error_message(error)}"


def _how_to_supply(address: str) -> str:
    return tr(
        "To supply them, save {address} on any computer, and choose its folder under Train, More, "
        "or with --weights.",
        address=address,
    )


def _describe_missing_weights(weights: str, address: str) -> str:
    cause = tr("The {weights} weights could not be downloaded.", weights=weights)
    return f"{cause} {_how_to_supply(address)}"


def _describe_damaged_weights(weights: str, address: str) -> str:
    cause = tr(
        "The {weights} weights arrived damaged, or are not the expected file.", weights=weights
    )
    return f"{cause} {_how_to_supply(address)}"


_SENTENCES: dict[NoteId, Callable[..., str]] = {
    NoteId.NO_VALIDATION_BOXES: lambda: tr(
        "No validation photo has a box, so the last weights are kept, without a score."
    ),
    NoteId.LOSS_NOT_FINITE: lambda: tr(
        "The loss stopped being a number, so training went back a little and goes on in full "
        "precision."
    ),
    NoteId.BATCH_REDUCED: lambda batch: tr(
        "The memory ran short, so photos now go through {batch} at a time.", batch=batch
    ),
    NoteId.VALIDATION_SHORTENED: lambda used, total: tr_n(
        "To end on time, this run is validated on {used} of the {count} validation photo.",
        "To end on time, this run is validated on {used} of the {count} validation photos.",
        total,
        used=used,
    ),
    NoteId.CHECKPOINT_NOT_SAVED: _describe_lost_checkpoint,
    NoteId.WEIGHTS_NOT_DOWNLOADED: _describe_missing_weights,
    NoteId.WEIGHTS_DAMAGED: _describe_damaged_weights,
    NoteId.DETECTOR_LEFT_OUT: lambda detector: tr(
        "{detector} cannot train without them, and is left out.", detector=detector
    ),
    NoteId.DETECTOR_SUBSTITUTED: lambda detector: tr(
        "{detector} trains in its place.", detector=detector
    ),
    NoteId.DETECTOR_WON_BEFORE: lambda run: tr(
        "This detector came first, as it scored best in run {run}.", run=run
    ),
    NoteId.OUTLINES_NOT_PROPOSED: lambda: tr(
        "No outlines could be proposed, so severity is learned only from those that there are."
    ),
    NoteId.TAUGHT: lambda run, photos: tr_n(
        "It also learns from {count} unlabelled photo, as run {run} sees it.",
        "It also learns from {count} unlabelled photos, as run {run} sees them.",
        photos,
        run=run,
    ),
    NoteId.RIVAL_ON_TRUST: lambda: tr(
        "It is taken on trust that this model never saw the test photos."
    ),
    NoteId.RIVAL_CUT_SHORT: lambda lowest, wanted: tr(
        "Its detections stop at a confidence of {lowest:.2f}, which lowers its mAP; for a fair "
        "score, make them down to {wanted}.",
        lowest=lowest,
        wanted=wanted,
    ),
    NoteId.VERBATIM: lambda text: str(text),
}
