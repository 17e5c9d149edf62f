"""Commands for a project's season: its spot checks, its notes, its report, and trials."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace
from datetime import date
from typing import TYPE_CHECKING

from workbench.agronomy.season_notes import Event, EventKind, SeasonNotes, Signature
from workbench.cli.terminal import CommandOutput, print_to_stderr, progress_line
from workbench.domain.errors import UserError
from workbench.domain.i18n import tr, tr_n

if TYPE_CHECKING:
    from workbench.agronomy.class_groups import ClassGroup
    from workbench.agronomy.measures import Measure
    from workbench.agronomy.trial import Trial
    from workbench.project.exchange.trial_tables import PlotSheet
    from workbench.project.store.folder import Project
    from workbench.project.survey.seasons import StoredSeason


def spot_check(arguments: Namespace) -> CommandOutput:
    from workbench.project.store.folder import Project
    from workbench.project.survey import seasons, spot_checks
    from workbench.project.survey.answer_table import read_answers
    from workbench.reports.survey_words import left_out

    with Project(arguments.project) as project:
        stored = seasons.load(project, [arguments.survey])
        names = [photo.name for photo in stored.season.surveys[0].photos.listed]
        if arguments.answers:
            answers = read_answers(arguments.answers, names, stored.surveys[0].card.classes)
            stored = spot_checks.save_answers(stored, 0, answers)
        earlier = set(stored.surveys[0].waiting)
        if arguments.photos is not None:
            stored = spot_checks.draw(stored, 0, arguments.photos)
        labelled = _add_to_labels(stored) if arguments.label else 0
    survey, waiting = stored.season.surveys[0], stored.surveys[0].waiting
    drawn = [names[photo] for photo in waiting if photo not in earlier]
    lines = drawn if arguments.photos is not None else [names[photo] for photo in waiting]
    if arguments.photos is not None and not survey.counted.size:
        raise UserError(left_out(stored.season, stored.season.places) or tr("It has no photos."))
    status = [
        tr_n("{count} photo is judged.", "{count} photos are judged.", len(survey.answers)),
        tr_n("{count} drawn photo waits.", "{count} drawn photos wait.", len(waiting)),
    ]
    if alone := len(survey.answers) - survey.drawn_answers:
        status.append(
            tr_n(
                "{count} answer counts for its own photo only: it was not drawn, or an earlier "
                "drawn photo has none yet.",
                "{count} answers count for their own photos only: they were not drawn, or an "
                "earlier drawn photo has none yet.",
                alone,
            )
        )
    if arguments.label:
        status.append(tr_n("{count} photo got labels.", "{count} photos got labels.", labelled))
    return "\n".join([*lines, " ".join(status)]), {
        "photos": drawn,
        "checked": len(survey.answers),
        "sampled": survey.drawn_answers,
        "waiting": [names[photo] for photo in waiting],
        "labelled": labelled,
    }


def season(arguments: Namespace) -> CommandOutput:
    from workbench.agronomy.measures import MEASURES
    from workbench.domain import codec
    from workbench.project.store.folder import Project
    from workbench.project.store.undo import History
    from workbench.project.survey import seasons, surveys

    lines = []
    with Project(arguments.project) as project, progress_line() as progress:
        for numbers, removed in ((arguments.remove, True), (arguments.put_back, False)):
            for number in numbers or ():
                surveys.set_removed(History(project), number, removed)
        if arguments.find:
            lines.append(
                surveys.describe_search(*surveys.find_photos(project, arguments.find, progress))
            )
        stored = seasons.load(project)
        notes = _with_notes(project, stored, arguments) if _has_notes(arguments) else stored.notes
        titles = surveys.list_surveys(project)
    listed = [
        {"survey": each.number, "title": each.title, "photos": len(survey.photos)}
        | {"counted": len(survey.counted), "checked": len(survey.answers)}
        for each, survey in zip(stored.surveys, stored.season.surveys, strict=True)
    ]
    for each, row in zip(stored.surveys, listed, strict=True):
        line = tr(
            "Survey {survey} ({made}): {counted} of {photos} photos count, {checked} judged",
            made=titles[each.number],
            **row,
        )
        lines.append(line)
    units = {measure.id: measure.column_title for measure in MEASURES}
    for name, level in notes.thresholds.items():
        lines.append(f"{name}: {level.value:g} ({units[level.measure]})")
    lines += [f"{each.day} {each.kind.label}: {each.text}" for each in notes.events]
    fields = codec.to_plain(
        {"surveys": listed, "thresholds": notes.thresholds, "events": notes.events}
    )
    return "\n".join(lines) or tr("The project has no survey yet."), fields


def report(arguments: Namespace) -> CommandOutput:
    from workbench.project.store.folder import Project
    from workbench.reports import survey_report

    with Project(arguments.project) as project:
        stored = _season(project, arguments.surveys)
        notes = replace(stored.notes, signature=_signature(stored.notes.signature, arguments))
        results = replace(stored.results, notes=notes)
        survey_report.write_files(results, arguments.out)
    sentences = survey_report.summary(results)
    where = tr("The results are in {folder}.", folder=arguments.out)
    fields = {"surveys": [each.number for each in stored.surveys], "conclusion": sentences}
    return "\n".join([*sentences, where]), fields


def trial(arguments: Namespace) -> CommandOutput:
    from workbench.agronomy.trial import Layout, Transformation, analyse
    from workbench.project.exchange.trial_tables import read_plot_sheet, read_scores
    from workbench.reports import trial_items, trial_report

    sheet = read_plot_sheet(arguments.plots) if arguments.plots else None
    if arguments.source.is_dir():
        scores, signature = _trial_of_project(arguments, sheet)
    else:
        scores, signature = read_scores(arguments.source, sheet), Signature()
    layout = arguments.layout and Layout(arguments.layout)
    analysis = analyse(scores, arguments.control, layout, Transformation(arguments.transform))
    title = arguments.source.resolve().stem
    trial_report.write_files(analysis, arguments.out, title, _signature(signature, arguments))
    lines, notes = [trial_items.design(analysis)], [trial_items.design(analysis)]
    for each in analysis.assessments:
        lines += ["", f"{trial_items.title_of(each)}: {trial_items.verdict(analysis, each)}"]
        remarks = trial_items.remarks(analysis, each)
        lines += [str(trial_items.means_table(each)), " ".join(remarks)]
        notes += [f"{trial_items.title_of(each)}: {remark}" for remark in remarks]
    lines.append(tr("The results are in {folder}.", folder=arguments.out))
    return "\n".join(lines), {
        "control": analysis.control,
        "treatments": scores.treatments,
        "dates": trial_report.summary(analysis),
        "notes": notes,
    }


def _trial_of_project(arguments: Namespace, sheet: PlotSheet | None) -> tuple[Trial, Signature]:
    from workbench.project.store.folder import Project
    from workbench.project.survey import trials

    with Project(arguments.source) as project:
        stored = _season(project, ())
    group = _group(stored, arguments.group)
    measure = _measure(stored, group, arguments.measure)
    return trials.trial_of(stored.season, group, measure, sheet), stored.notes.signature


def _season(project: Project, numbers: list[int] | tuple[()]) -> StoredSeason:
    from workbench.project.survey import seasons

    stored = seasons.load(project, numbers)
    if not stored.surveys:
        raise UserError(tr("The project has no survey; make one with `orchard detect --project`."))
    return stored


def _group(stored: StoredSeason, name: str | None) -> ClassGroup:
    """By default, the commonest finding."""
    from workbench.agronomy.outlook import ranked_groups
    from workbench.project.labels.classes import key

    groups = ranked_groups(stored.season)
    for group in groups:
        if name is None or key(name) in (key(group.name), key(group.title)):
            return group
    names = ", ".join(group.name for group in groups)
    raise UserError(
        tr("The season has no class “{name}”; it has: {names}.", name=name, names=names)
    )


def _measure(stored: StoredSeason, group: ClassGroup, wanted: str | None) -> Measure:
    from workbench.agronomy.outlook import main_measure

    own = {measure.id: measure for measure in group.measures}
    if wanted and wanted not in own:
        raise UserError(
            tr("The measures of {name} are: {measures}.", name=group.title, measures=", ".join(own))
        )
    return own[wanted] if wanted else main_measure(stored.season, group, stored.notes)


def _has_notes(arguments: Namespace) -> bool:
    return any((arguments.threshold, arguments.spray, arguments.stage, arguments.forget))


def _with_notes(project: Project, stored: StoredSeason, arguments: Namespace) -> SeasonNotes:
    from workbench.project.survey import seasons

    thresholds = dict(stored.notes.thresholds)
    for setting in arguments.threshold or ():
        name, equals, rest = setting.rpartition("=")
        if not equals:
            raise UserError(tr("Give a threshold as CLASS=VALUE or CLASS=VALUE:MEASURE."))
        group, (level, _, measure) = _group(stored, name), rest.partition(":")
        thresholds.pop(group.name, None)
        if level.strip():
            thresholds[group.name] = seasons.parse_threshold(
                level, _measure(stored, group, measure)
            )
    events = {each for each in stored.notes.events if each.day not in (arguments.forget or ())}
    for kind in EventKind:
        for day, text in getattr(arguments, kind.value) or ():
            events.add(Event(iso_date(day), kind, text, arguments.block))
    return seasons.change_notes(project, thresholds=thresholds, events=tuple(sorted(events)))


def _signature(stored: Signature, arguments: Namespace) -> Signature:
    given = {
        name: getattr(arguments, name, None) for name in ("site", "author", "remarks", "positions")
    }
    return replace(stored, **{name: value for name, value in given.items() if value is not None})


def _add_to_labels(stored: StoredSeason) -> int:
    from workbench.project.store.undo import History
    from workbench.project.survey import to_labels

    answered = to_labels.answered_photos(stored, 0)
    with progress_line() as progress:
        _, problems = to_labels.import_photos(stored.project, answered, progress)
    for problem in problems:
        print_to_stderr(problem)
    return len(to_labels.label_with_answers(History(stored.project), answered))


def iso_date(text: str) -> date:
    try:
        return date.fromisoformat(text.strip())
    except ValueError:
        raise UserError(tr("“{text}” is not a date; write it as 2026-06-30.", text=text)) from None
