"""Prints whether a run is good enough, with the commands that would help."""

from __future__ import annotations

import shlex
import subprocess
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from workbench.cli.terminal import CommandOutput
from workbench.domain.i18n import tr

if TYPE_CHECKING:
    from workbench.evaluation.assessment import Assessment


def describe(assessment: Assessment, project: Path) -> CommandOutput:
    from workbench.reports import comparison_assessment

    command, go_on = (
        _command_for_remedy(assessment, project),
        _command_to_go_on(assessment, project),
    )
    lines = [assessment.basis, assessment.headline]
    if assessment.split is not None:
        lines.insert(0, str(comparison_assessment.table(assessment)))
    if command and command != go_on:
        lines.append(tr("To begin with that, run: {command}", command=command))
    if go_on:
        lines.append(tr("To go on training it, run: {command}", command=go_on))
    return "\n".join(lines), {
        "learning": assessment.learning and assessment.learning.trend,
        "assessment": {
            "split": assessment.split,
            "photos": assessment.photos,
            "remedy": assessment.remedy,
            "remedy_classes": assessment.remedy_classes,
            "text": assessment.headline,
            "command": command,
            "go_on": go_on,
            "classes": {name: _class_fields(assessment, name) for name in assessment.figures},
        },
    }


def _class_fields(assessment: Assessment, name: str) -> dict[str, Any]:
    figures, advice = assessment.figures[name], assessment.advice.get(name)
    kept = "boxes", "found", "wrong", "count_bias", "count_error", "use"
    return {
        **{key: getattr(figures, key) for key in kept},
        "remedy": advice and advice.remedy,
        "reason": advice and advice.reason,
    }


def _command_for_remedy(assessment: Assessment, project: Path) -> str | None:
    from workbench.evaluation.advice import Remedy

    match assessment.remedy:
        case Remedy.MORE_MINUTES:
            return _command_to_go_on(assessment, project)
        case Remedy.TRAIN_AGAIN:
            return _command("train", project, "--minutes", assessment.minutes)
        case Remedy.MEND_LABELS:
            return _command("review", project)
    return None


def _command_to_go_on(assessment: Assessment, project: Path) -> str | None:
    if not assessment.can_go_on:
        return None
    options = "--start-from", assessment.run, "--minutes", assessment.minutes
    return _command("train", project, *options)


def _command(*words: object) -> str:
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return join(["orchard", *map(str, words)])
