"""The options of the commands in `surveying.py`."""

import argparse
from collections.abc import Callable
from pathlib import Path

from workbench.cli import surveying
from workbench.domain.i18n import tr

AddOption = Callable[..., object]


def add_survey_commands(command: Callable[..., AddOption]) -> None:
    add = command("spot-check", surveying.spot_check, tr("correct a survey by judging some photos"))
    add("survey", type=int, metavar="SURVEY")
    add("--photos", type=int, metavar="N", help=tr("draw so many more photos to judge"))
    add("--answers", type=Path, metavar="FILE.csv", help=tr("their true boxes"))
    add("--label", action="store_true", help=tr("add the answers to the project's labels"))

    add = command("season", surveying.season, tr("list the surveys; note thresholds and sprays"))
    add(
        "--threshold",
        action="append",
        metavar="CLASS=VALUE[:MEASURE]",
        help=tr("set an action threshold; without a value, clear it"),
    )
    notes = {"action": "append", "nargs": 2, "metavar": ("DATE", "TEXT")}
    add("--spray", **notes, help=tr("note a spray"))
    add("--stage", **notes, help=tr("note a growth stage"))
    add("--block", default="", metavar="NAME", help=tr("those notes are of this block only"))
    add(
        "--forget",
        action="append",
        type=surveying.iso_date,
        metavar="DATE",
        help=tr("delete that day's notes"),
    )
    add("--find", type=Path, metavar="DIR", help=tr("look there for photos that have moved"))
    numbers = {"action": "append", "type": int, "metavar": "SURVEY"}
    add("--remove", **numbers, help=tr("take a survey out of the season"))
    add("--put-back", **numbers, help=tr("bring a removed survey back"))

    add = command("report", surveying.report, tr("write the report of the season, or of surveys"))
    add("surveys", type=int, nargs="*", metavar="SURVEY")
    _add_report_options(add)
    add(
        "--positions",
        action=argparse.BooleanOptionalAction,
        help=tr("whether to show the map, and so where the photos were taken"),
    )

    add = command("trial", surveying.trial, tr("analyse a field trial"), project=False)
    add("source", type=Path, metavar="SOURCE", help=tr("a project, or a table of scores"))
    add("--control", required=True, metavar="NAME", help=tr("the treatment to compare with"))
    add("--plots", type=Path, metavar="FILE.csv", help=tr("each plot's treatment and replicate"))
    _add_choice(add, "--layout", "LAYOUT", ("blocks", "random"))
    _add_choice(add, "--transform", "NAME", ("none", "arcsine", "sqrt", "log"), default="none")
    add("--class", dest="group", metavar="NAME", help=tr("default: the commonest finding"))
    _add_choice(add, "--measure", "MEASURE", ("share", "density", "incidence", "severity"))
    _add_report_options(add)


def _add_report_options(add: AddOption) -> None:
    add("--out", type=Path, required=True, metavar="DIR")
    add("--site", metavar="TEXT", help=tr("the report's title"))
    add("--author", metavar="NAME", help=tr("who signs it"))
    add("--remarks", metavar="TEXT", help=tr("for its first page"))


def _add_choice(
    add: AddOption, option: str, metavar: str, choices: tuple[str, ...], default: str | None = None
) -> None:
    about = tr("one of {choices}", choices=", ".join(choices))
    add(option, choices=choices, default=default, metavar=metavar, help=about)
