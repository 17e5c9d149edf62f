"""Commands that help with labelling. They change no label."""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING, Any

from workbench.cli.terminal import CommandOutput, print_to_stderr, progress_line
from workbench.domain.errors import UserError
from workbench.domain.i18n import tr, tr_n

if TYPE_CHECKING:
    from workbench.project.labels.boxes import Box

_LISTED, _LISTED_EARLY = 40, 10


def suggest(arguments: Namespace) -> CommandOutput:
    from workbench.jobs.supervisor import Supervisor
    from workbench.project.assist import suggestions
    from workbench.project.assist.suggester import ModelStatus, Order, Suggester, Update
    from workbench.project.labels import boxes, classes, photos
    from workbench.project.store.folder import Project

    offers: dict[int, suggestions.PhotoSuggestions] = {}
    order: list[int] = []
    statuses: list[ModelStatus] = []

    def on_update(update: Update) -> None:
        if isinstance(update, ModelStatus):
            statuses.append(update)
            progress(0, update.text)
        elif isinstance(update, Order):
            order[:] = update.photos[: max(arguments.photos, 1)]
            suggester.want(order)
        else:
            offers[update.photo] = update

    with Project(arguments.project) as project, progress_line() as progress:
        if not photos.not_done(project):
            raise UserError(tr("Every photo is done; import more to get suggestions for them."))
        suggester = Suggester(project, arguments.run, True, on_update)
        suggester.serve(Supervisor(), progress, once=True)
        if not offers:
            raise UserError(" ".join([tr("There are no suggestions yet."), statuses[-1].text]))
        threshold, details = statuses[-1].threshold, photos.details(project, order)
        names = {each.id: each.name for each in classes.listed(project)}
        model = suggestions.source_title(project, offers[order[0]])
        listed = {}
        for photo in order:
            still_open = suggestions.still_open(
                project, offers[photo], boxes.on_photo(project, photo)
            )
            listed[photo] = [
                _box(box, names) for box in still_open if (box.confidence or 0) >= threshold
            ]
    lines = [
        tr_n(
            "{photo}: {count} suggestion",
            "{photo}: {count} suggestions",
            len(each),
            photo=details[id_].name,
        )
        for id_, each in listed.items()
    ]
    heading = " ".join([statuses[-1].text, tr("Label these next:")])
    return "\n".join([heading, *lines]), {
        "model": model,
        "threshold": threshold,
        "photos": [
            {"photo": details[id_].name, "suggestions": each} for id_, each in listed.items()
        ],
    }


def review(arguments: Namespace) -> CommandOutput:
    from workbench.jobs.supervisor import Supervisor
    from workbench.project.assist import label_issues
    from workbench.project.labels import classes
    from workbench.project.store.folder import Project

    printed: set[object] = set()

    def print_early_findings() -> None:
        if found := label_issues.read_review(project):
            print_to_stderr(found.summary)
            for issue in found.issues[:_LISTED_EARLY]:
                if issue.key not in printed:
                    printed.add(issue.key)
                    print_to_stderr(f"  {issue.photo.name}: {issue.text}")

    with Project(arguments.project) as project, progress_line() as progress:
        try:
            label_issues.cross_validate(project, Supervisor(), progress, print_early_findings)
        except KeyboardInterrupt:
            if label_issues.read_review(project):
                print_to_stderr(tr("What was found so far is kept under Dataset, Mistakes."))
            raise
        found = label_issues.read_review(project)
        issues = found.issues if found else []
        names = {each.id: each.name for each in classes.listed(project)}
    lines = [f"{issue.photo.name}: {issue.text}" for issue in issues[:_LISTED]]
    total = tr_n(
        "Found {count} likely mistake; see them under Dataset, Mistakes.",
        "Found {count} likely mistakes; see them under Dataset, Mistakes.",
        len(issues),
    )
    return "\n".join([*lines, total]), {
        "mistakes": [
            {
                "kind": issue.kind,
                "suspicion": issue.suspicion,
                "photo": issue.photo.name,
                "box": issue.box and _box(issue.box, names),
                "better": _box(issue.better, names),
            }
            for issue in issues
        ]
    }


def _box(box: Box, names: dict[int, str]) -> dict[str, Any]:
    confidence = {"confidence": box.confidence} if box.suggested else {}
    return {"class": names[box.class_id], "corners": box.corners, **confidence}
