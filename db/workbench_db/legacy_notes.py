"""Reads notes from before they had ids, when runs and packs held them as English sentences.

Migration 0004 uses this, so the patterns and the ids never change.
"""

import re
from typing import Any

_SUPPLY = (
    r"\. To supply them, save (?P<address>\S+) on any computer, and choose its folder under Train, "
    r"More, or with --weights\."
)
_DETECTOR = r"(?:^|(?<=\. ))(?P<detector>(?:(?!\. ).)+?)"
_WEIGHTS = r"The (?P<weights>(?:(?!\. ).)+?) weights"
_PATTERNS = {
    "no_validation_boxes": r"No validation photo has a box, so the last weights are kept, "
    r"without a score\.",
    "loss_not_finite": r"The loss stopped being a number, so training went back a little and goes "
    r"on in full precision\.",
    "batch_reduced": r"The memory ran short, so photos now go through (?P<batch>\d+) at a time\.",
    "validation_shortened": r"To end on time, this run is validated on (?P<used>\d+) of the "
    r"(?P<total>\d+) validation photos\.",
    "checkpoint_not_saved": r"A checkpoint was not saved, so a stopped run would go on from "
    r"further back\.",
    "weights_not_downloaded": rf"{_WEIGHTS} could not be downloaded{_SUPPLY}",
    "weights_damaged": rf"{_WEIGHTS} arrived damaged, or are not the expected file{_SUPPLY}",
    "detector_left_out": rf"{_DETECTOR} cannot train without them, and is left out\.",
    "detector_substituted": rf"{_DETECTOR} trains in its place\.",
    "rival_on_trust": r"It is taken on trust that this model never saw the test photos\.",
    "rival_cut_short": r"Its detections stop at a confidence of (?P<lowest>\d\.\d+), which lowers "
    r"its mAP; for a fair score, make them down to (?P<wanted>\d\.\d+)\.",
}
_NUMBERS = {"batch": int, "used": int, "total": int, "lowest": float, "wanted": float}


def parse_notes(text: str) -> list[dict[str, Any]]:
    """Each note's id and values, in order. Text that matches no note is kept word for word."""
    text = text.strip()
    for note_id, pattern in _PATTERNS.items():
        if match := re.search(pattern, text):
            values = {
                name: _NUMBERS.get(name, str)(value) for name, value in match.groupdict().items()
            }
            before, after = parse_notes(text[: match.start()]), parse_notes(text[match.end() :])
            return [*before, {"id": note_id, "values": values}, *after]
    return [{"id": "verbatim", "values": {"text": text}}] if text else []
