"""The commands and their options."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from workbench.cli import (
    assisting,
    classes,
    labels,
    models,
    outlining,
    scores,
    severity,
    surveying,
    training,
    window,
)
from workbench.cli.survey_arguments import add_survey_commands
from workbench.cli.terminal import CommandOutput
from workbench.domain.classes import ClassKind
from workbench.domain.errors import UserError
from workbench.domain.i18n import tr
from workbench.domain.scale import PRESETS
from workbench.domain.trade_off import TradeOff

_SCORE_UNITS = ("percent", "classes")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        problem = message[0].upper() + message[1:]
        raise UserError(
            tr("{problem}; see `{command} --help`.", problem=problem, command=self.prog)
        )


_ARGPARSE_TEXTS = {  # not translated
    "usage: ": tr("usage:") + " ",
    "options": tr("options"),
    "positional arguments": tr("positional arguments"),
    "show this help message and exit": tr("show this help message and exit"),
    "argument %(argument_name)s: %(message)s": tr("argument %(argument_name)s: %(message)s"),
    "the following arguments are required: %s": tr(
        "the following arguments are required: {names}", names="%s"
    ),
    "unrecognized arguments: %s": tr("unrecognized arguments: {names}", names="%s"),
    "ignored explicit argument %r": tr("ignored explicit argument {value}", value="%r"),
    "expected one argument": tr("expected one argument"),
    "ambiguous option: %(option)s could match %(matches)s": tr(
        "ambiguous option: %(option)s could match %(matches)s"
    ),
    "invalid %(type)s value: %(value)r": tr("invalid %(type)s value: {value}", value="%(value)r"),
    "invalid choice: %(value)r (choose from %(choices)s)": tr(
        "invalid choice: {value} (choose from %(choices)s)", value="%(value)r"
    ),
}
# argparse passes its own texts through this function, and Python has no translations of them.
vars(argparse)["_"] = lambda message: _ARGPARSE_TEXTS.get(message, message)


def parse(given: list[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="orchard",
        usage="orchard [PROJECT] | orchard COMMAND ...",
        description=tr("Without a command, opens the window; with a project, on its Label page."),
    )
    commands = parser.add_subparsers(title=tr("commands"), metavar="COMMAND", prog="orchard")

    def command(
        name: str,
        run: Callable[[argparse.Namespace], CommandOutput],
        summary: str,
        *,
        project: bool = True,
    ) -> Callable[..., object]:
        sub = commands.add_parser(name, help=summary, description=summary)
        sub.set_defaults(command=run)
        sub.add_argument("--json", action="store_true", help=tr("print one JSON object"))
        if project:
            sub.add_argument("project", type=Path, metavar="PROJECT")
        return sub.add_argument

    command("sample", labels.sample, tr("make a small project of drawn vine leaves"))

    add = command("import", labels.import_, tr("add photos, with any labels that lie with them"))
    add("paths", type=Path, nargs="+", metavar="PATH", help=tr("files, folders or zips"))
    add(
        "--replace-labels",
        action="store_true",
        help=tr("overwrite labels that photos already have"),
    )
    add(
        "--listed-healthy",
        action="store_true",
        help=tr("photos that a COCO or CVAT file lists without boxes are healthy"),
    )
    add(
        "--listed-unlabelled",
        action="store_false",
        dest="listed_healthy",
        default=False,
        help=tr("those photos are unlabelled (the default)"),
    )
    add(
        "--look-again",
        action=argparse.BooleanOptionalAction,
        help=tr("whether new classes reopen the photos that are done"),
    )

    add = command("export-labels", labels.export_labels, tr("write the photos and their labels"))
    add("out", type=Path, metavar="OUT")
    add("--format", required=True, metavar="coco|yolo|voc|labelme|csv")

    add = command("classes", classes.list_or_set, tr("list the classes, and set their kinds"))
    add(
        "--set",
        action="append",
        metavar="NAME=KIND[:ORGAN]",
        help=tr(
            "KIND is one of {kinds}; without :ORGAN the class keeps its organ; may be given more "
            "than once",
            kinds=", ".join(ClassKind),
        ),
    )

    add = command("scale", severity.scale, tr("show or set the ordinal scale of severity"))
    add(
        "classes",
        nargs="*",
        metavar="NAME=LIMIT",
        help=tr("each class with its upper limit in percent, from 0 up to 100"),
    )
    add(
        "--preset",
        choices=list(PRESETS),
        metavar="NAME",
        help=tr("one of {choices}", choices=", ".join(PRESETS)),
    )
    add("--clear", action="store_true", help=tr("show percentages only"))

    add = command("visual-scores", severity.visual_scores, tr("import severities judged by eye"))
    add("file", type=Path, nargs="?", metavar="FILE.csv")
    add(
        "--as",
        choices=_SCORE_UNITS,
        dest="unit",
        metavar="UNIT",
        help=tr("one of {choices}", choices=", ".join(_SCORE_UNITS)),
    )
    add("--clear", action="store_true", help=tr("remove all visual scores"))

    command("check", labels.check, tr("report on the health of the photos and labels"))

    add = command("restore", labels.restore, tr("go back to a backup of the labels"))
    add(
        "backup",
        nargs="?",
        metavar="BACKUP",
        help=tr("its name (default: the newest, and only if the database is damaged)"),
    )
    add("--list", action="store_true", help=tr("list the backups, and change nothing"))

    add = command(
        "suggest", assisting.suggest, tr("say which photos to label next, with suggestions")
    )
    add("--run", type=int, metavar="RUN", help=tr("a finished run (default: the background model)"))
    add("--photos", type=int, default=20, metavar="N", help=tr("how many to list (default: 20)"))

    add = command("outline", outlining.outline, tr("propose outlines for lesions and organs"))
    add(
        "--photos",
        type=int,
        metavar="N",
        help=tr("at most so many, first those that a training needs (default: all)"),
    )

    command("review", assisting.review, tr("list likely label mistakes, the most suspect first"))

    def add_recipe_options(add: Callable[..., object]) -> None:
        add("--detector", action="append", metavar="NAME", help=tr("may be given more than once"))
        add(
            "--minutes",
            type=float,
            metavar="M",
            help=tr("wall time but for downloads (default: 10)"),
        )
        add("--epochs", type=int, metavar="N", help=tr("train by epochs; --minutes still ends it"))
        add("--seed", type=int, metavar="N")
        add("--batch", type=int, metavar="N", help=tr("photos in a step, over all GPUs together"))
        add("--size", type=int, metavar="PIXELS", help=tr("the longer side that the network sees"))
        add("--as-published", action="store_true", help=tr("the paper's network and recipe"))
        add("--switch", action="append", metavar="NAME=VALUE", help=tr("such as backbone=resnet50"))
        add(
            "--balance",
            action=argparse.BooleanOptionalAction,
            help=tr("draw rare classes more often"),
        )
        add("--start-from", type=int, metavar="RUN", help=tr("an earlier run's weights"))
        add("--teacher", type=int, metavar="RUN", help=tr("a run to label the unlabelled photos"))
        add("--weights", type=Path, metavar="DIR", help=tr("a folder with pretrained weights"))

    add_recipe_options(command("train", training.train, tr("train on the done photos")))

    add = command("resume", training.resume, tr("go on with a run that was stopped or cut off"))
    add("run", type=int, metavar="RUN")

    add = command("pack", training.pack, tr("put a training in a folder, for another computer"))
    add("out", type=Path, metavar="OUT")
    add_recipe_options(add)

    add = command("unpack", training.unpack, tr("bring back a packed run that has been trained"))
    add("folder", type=Path, metavar="FOLDER")

    add = command("evaluate", scores.evaluate, tr("score a run on the test photos"))
    add("run", type=int, metavar="RUN")

    add = command("compare", scores.compare, tr("score runs side by side"))
    add("runs", type=int, nargs="+", metavar="RUN")
    add("--report", type=Path, metavar="FILE.html", help=tr("write one file with all the evidence"))
    add("--out", type=Path, metavar="DIR", help=tr("write every chart and table there"))

    add = command("rival", scores.rival, tr("make a run of another model's detections, to compare"))
    add("name", metavar="NAME")
    add("paths", type=Path, nargs="+", metavar="PATH", help=tr("COCO results, YOLO text or CSV"))

    add = command(
        "study", training.study, tr("train an ablation or several seeds, and give the table")
    )
    add("runs", type=int, nargs="*", metavar="RUN", help=tr("runs whose recipes to repeat"))
    add("--ablation", metavar="NAME", help=tr("such as gfcd-yoloxs/attention"))
    add("--papers", action="store_true", help=tr("the papers' detectors and their baselines"))
    add(
        "--report", type=Path, metavar="FILE.html", help=tr("also compare each variant's first run")
    )
    add("--out", type=Path, metavar="DIR", help=tr("write that comparison's charts and tables"))
    add("--seeds", type=int, default=4, metavar="N", help=tr("for each variant (default: 4)"))
    add(
        "--show",
        type=int,
        metavar="STUDY",
        help=tr("train nothing, and give an earlier one's table"),
    )
    add("--csv", type=Path, metavar="FILE.csv")
    add_recipe_options(add)

    command("runs", training.list_runs, tr("list the project's runs"))

    add = command("export", models.export, tr("write a run's model file"))
    add("run", type=int, metavar="RUN")
    add("file", type=Path, metavar="FILE.onnx")
    add(
        "--prefer",
        choices=[each.value for each in TradeOff],
        default=TradeOff.BALANCED.value,
        metavar="CHOICE",
        help=tr("trade misses for false alarms: one of {choices}", choices=", ".join(TradeOff)),
    )
    add(
        "--int8",
        action="store_true",
        help=tr("a smaller, faster file, weighed against full precision"),
    )
    add(
        "--full-precision",
        action="store_true",
        help=tr("no INT8 (default: INT8 where it loses under a point)"),
    )
    add(
        "--field",
        action="store_true",
        help=tr("first train a counterpart that is three times as fast, and write that"),
    )
    add("--minutes", type=float, metavar="M", help=tr("for that training (default: 4)"))

    add = command("detect", models.detect, tr("run a model file on photos or video"), project=False)
    add("file", type=Path, metavar="FILE.onnx")
    add("paths", type=Path, nargs="+", metavar="PATH", help=tr("photos, videos or folders"))
    add("--out", type=Path, required=True, metavar="DIR")
    add(
        "--confidence",
        type=float,
        metavar="C",
        help=tr("from 0 to 1, for all classes (default: the model file's own for each)"),
    )
    add(
        "--marked",
        action="store_true",
        help=tr("also write the photos and videos with their boxes"),
    )
    add("--report", action="store_true", help=tr("also write report.html and report.pdf"))
    add("--keep-unfamiliar", action="store_true", help=tr("count the unfamiliar photos too"))
    add("--date", type=surveying.iso_date, metavar="DATE", help=tr("for photos that have none"))
    add("--project", type=Path, help=tr("take blocks and dates from it, and keep the survey in it"))

    add_survey_commands(command)

    if not given or (len(given) == 1 and given[0] not in commands.choices and given[0][:1] != "-"):
        project = Path(given[0]) if given else None
        return argparse.Namespace(command=window.open_window, project=project, json=False)
    return parser.parse_args(given)
