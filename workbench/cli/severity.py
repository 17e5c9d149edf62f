"""Commands for the ordinal scale and for visual scores, and severity in those that score runs."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from workbench.cli.terminal import CommandOutput
from workbench.domain.errors import UserError
from workbench.domain.i18n import tr
from workbench.domain.scale import PRESETS, Scale

if TYPE_CHECKING:
    from workbench.agronomy.severity_check import Series, SeverityCheck


def scale(arguments: Namespace) -> CommandOutput:
    from workbench.project.labels.scale import read_scale, set_scale
    from workbench.project.store.folder import Project
    from workbench.project.store.undo import History

    if sum(map(bool, (arguments.classes, arguments.preset, arguments.clear))) > 1:
        raise UserError(tr("Give the classes, or --preset, or --clear, and not several of them."))
    wanted = _parse_scale(arguments.classes) if arguments.classes else PRESETS.get(arguments.preset)
    with Project(arguments.project) as project:
        if wanted or arguments.clear:
            set_scale(History(project), wanted)
        current = read_scale(project)
    if current is None:
        return tr("The project has no scale."), {"scale": []}
    classes = list(zip(current.names, current.limits, strict=True))
    lines = [tr("{name}: up to {limit:g}%", name=name, limit=limit) for name, limit in classes]
    return "\n".join(lines), {"scale": [{"name": name, "limit": limit} for name, limit in classes]}


def _parse_scale(settings: Sequence[str]) -> Scale:
    parts = [setting.rpartition("=") for setting in settings]
    return Scale.parse([(name, limit) for name, _, limit in parts])


def visual_scores(arguments: Namespace) -> CommandOutput:
    from workbench.project.exchange.visual_scores import Unit, import_table, remove_all
    from workbench.project.store.folder import Project
    from workbench.project.store.undo import History

    if bool(arguments.file) == arguments.clear:
        raise UserError(tr("Give either a table of scores or --clear."))
    with Project(arguments.project) as project:
        if arguments.clear:
            remove_all(History(project))
            return tr("The project now has no visual scores."), {"scores": 0}
        unit = arguments.unit and Unit(arguments.unit)
        report = import_table(History(project), arguments.file, unit)
    return "\n".join([*report.problems, report.summary]), asdict(report)


def describe(check: SeverityCheck | None) -> list[str]:
    """A table for all lesions together, and one for each comparison with visual scores."""
    from workbench.reports import severity_items

    if check is None or not (check.runs or check.scores):
        return []
    plots = [each for each in severity_items.plots(check) if not each.id.startswith("severity_")]
    return [f"{each.title}\n{each.table}" for each in plots] or [severity_items.why_empty(check)]


def fields(check: SeverityCheck | None, run_id: int) -> dict[str, Any]:
    """`severity` is null for a run that does not measure it."""
    run = next((each for each in check.runs if each.id == run_id), None) if check else None
    if check is None or run is None:
        return {"severity": None}
    by_class = {check.classes[n]: _figures(check.against_truth(run, n)) for n in check.lesions}
    raters = {
        rater: _figures(check.of_rater(rater, run.by_photo, rater, "")) for rater in check.raters
    }
    return {
        "severity": _figures(check.against_truth(run)) | {"classes": by_class, "raters": raters}
    }


def _figures(series: Series) -> dict[str, Any]:
    return asdict(series.agreement) | {"missed": series.missed}
