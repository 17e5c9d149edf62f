"""Commands that help with labelling. They change no label."""

from argparse import Namespace
from typing import TYPE_CHECKING, Any

from workbench.cli.terminal import Outcome, progress_line
from workbench.domain.errors import UserError
from workbench.domain.words import counted

if TYPE_CHECKING:
    from workbench.project.labels.boxes import Box

_LISTED = 40


def suggest(arguments: Namespace) -> Outcome:
    from workbench.jobs.supervisor import Supervisor
    from workbench.project.assist import suggestions
    from workbench.project.assist.suggester import ModelStatus, Order, Suggester, Update
    from workbench.project.labels import boxes, classes, photos
    from workbench.project.store.folder import Project

    offers: dict[int, suggestions.PhotoSuggestions] = {}
    order: list[int] = []
    standings: list[ModelStatus] = []

    def hear(news: Update) -> None:
        if isinstance(news, ModelStatus):
            standings.append(news)
            progress(0, news.text)
        elif isinstance(news, Order):
            order[:] = news.photos[: max(arguments.photos, 1)]
            suggester.want(order)
        else:
            offers[news.photo] = news

    with Project(arguments.project) as project, progress_line() as progress:
        if not photos.not_done(project):
            raise UserError("Every photo is done; import more to get suggestions for them.")
        suggester = Suggester(project, arguments.run, True, hear)
        suggester.serve(Supervisor(), progress, once=True)
        if not offers:
            raise UserError(f"There are no suggestions yet. {standings[-1].text}")
        threshold, about = standings[-1].threshold, photos.details(project, order)
        names = {each.id: each.name for each in classes.listed(project)}
        listed = {}
        for photo in order:
            found = suggestions.still_open(project, offers[photo], boxes.on_photo(project, photo))
            listed[photo] = [
                _box(box, names) for box in found if (box.confidence or 0) >= threshold
            ]
    lines = [
        f"{about[id_].name}: {counted(len(each), 'suggestion')}" for id_, each in listed.items()
    ]
    return "\n".join([f"{standings[-1].text} Label these next:", *lines]), {
        "model": offers[order[0]].model,
        "threshold": threshold,
        "photos": [{"photo": about[id_].name, "suggestions": each} for id_, each in listed.items()],
    }


def review(arguments: Namespace) -> Outcome:
    from workbench.jobs.supervisor import Supervisor
    from workbench.project.assist import label_issues
    from workbench.project.labels import classes
    from workbench.project.store.folder import Project

    with Project(arguments.project) as project, progress_line() as progress:
        label_issues.cross_validate(project, Supervisor(), progress)
        doubts = label_issues.queue(project) or []
        names = {each.id: each.name for each in classes.listed(project)}
    lines = [f"{doubt.photo.name}: {doubt.text}" for doubt in doubts[:_LISTED]]
    total = f"Found {counted(len(doubts), 'likely mistake')}; see them under Dataset, Mistakes."
    return "\n".join([*lines, total]), {
        "mistakes": [
            {
                "kind": doubt.kind,
                "suspicion": doubt.suspicion,
                "photo": doubt.photo.name,
                "box": doubt.box and _box(doubt.box, names),
                "better": _box(doubt.better, names),
            }
            for doubt in doubts
        ]
    }


def _box(box: "Box", names: dict[int, str]) -> dict[str, Any]:
    sureness = {"confidence": box.confidence} if box.suggested else {}
    return {"class": names[box.class_id], "corners": box.corners, **sureness}
