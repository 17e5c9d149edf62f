"""What a run's thresholds mean for each class, in the user's words."""

from collections.abc import Sequence

import numpy as np

from workbench.domain.detections import reaches
from workbench.domain.i18n import tr
from workbench.evaluation.score import Score
from workbench.reports import columns
from workbench.reports.columns import Column
from workbench.reports.table import NO_EXAMPLES, Cell, Table


def trade_off_table(classes: Sequence[str], score: Score, thresholds: Sequence[float]) -> Table:
    matches = score.matches
    confident = reaches(matches.confidences, matches.classes, thresholds)
    right, wrong = (
        np.bincount(matches.classes[confident & each[:, 0]], minlength=len(classes)).tolist()
        for each in (matches.hits, matches.false_alarms)
    )
    header = [
        columns.CLASS,
        Column("found", tr("Of those that are there")),
        Column("wrong", tr("False alarms")),
        Column("boxes", tr("Boxes")),
        Column("threshold", tr("From")),
    ]
    rows: list[list[Cell]] = [
        [
            name,
            _found(right[n], score.classes[n].examples),
            _wrong(wrong[n], right[n] + wrong[n]),
            score.classes[n].examples,
            tr("{percent}% sure", percent=round(100 * thresholds[n])),
        ]
        for n, name in enumerate(classes)
    ]
    return Table(header, rows, text_columns=3)


def _found(right: int, boxes: int) -> str:
    if not boxes:
        return NO_EXAMPLES
    if right == boxes:
        return tr("finds all")
    if not right:
        return tr("finds none")
    match tenths := round(10 * right / boxes):
        case 0:
            return tr("finds hardly any")
        case 10:
            return tr("finds nearly all")
    return tr("finds {count} of 10", count=tenths)


def _wrong(wrong: int, finds: int) -> str:
    if not wrong:
        return tr("no find is wrong")
    if wrong == finds:
        return tr("every find is wrong")
    match tenths := round(10 * wrong / finds):
        case 0:
            return tr("hardly any find is wrong")
        case 1:
            return tr("1 find in 10 is wrong")
        case 10:
            return tr("nearly every find is wrong")
    return tr("{count} finds in 10 are wrong", count=tenths)
