"""The commands and their options."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from workbench.cli import assisting, labels, models, scores, training, window
from workbench.cli.terminal import Outcome
from workbench.domain.errors import UserError


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message[0].upper()}{message[1:]}; see `{self.prog} --help`.")


def parse(given: list[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="orchard",
        usage="orchard [PROJECT] | orchard COMMAND ...",
        description="Without a command, opens the window; with a project, on its Label page.",
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", prog="orchard")

    def command(
        name: str, run: Callable[[argparse.Namespace], Outcome], does: str, *, project: bool = True
    ) -> Callable[..., object]:
        sub = commands.add_parser(name, help=does, description=does)
        sub.set_defaults(command=run)
        sub.add_argument("--json", action="store_true", help="print one JSON object")
        if project:
            sub.add_argument("project", type=Path, metavar="PROJECT")
        return sub.add_argument

    command("sample", labels.sample, "make a small project of drawn vine leaves")

    add = command("import", labels.import_, "add photos, with any labels that lie with them")
    add("paths", type=Path, nargs="+", metavar="PATH", help="files, folders or zips")
    add("--replace-labels", action="store_true", help="overwrite labels that photos already have")
    add(
        "--listed-healthy",
        action="store_true",
        help="photos that a COCO or CVAT file lists without boxes are healthy",
    )
    add(
        "--listed-unlabelled",
        action="store_false",
        dest="listed_healthy",
        default=False,
        help="those photos are unlabelled (the default)",
    )
    add(
        "--look-again",
        action=argparse.BooleanOptionalAction,
        help="whether new classes reopen the photos that are done",
    )

    add = command("export-labels", labels.export_labels, "write the photos and their labels")
    add("out", type=Path, metavar="OUT")
    add("--format", required=True, metavar="coco|yolo|voc|labelme|csv")

    command("check", labels.check, "report on the health of the photos and labels")

    add = command("restore", labels.restore, "go back to a backup of the labels")
    add(
        "backup",
        nargs="?",
        metavar="BACKUP",
        help="its name (default: the newest, and only if the database is damaged)",
    )
    add("--list", action="store_true", help="list the backups, and change nothing")

    add = command("suggest", assisting.suggest, "say which photos to label next, with suggestions")
    add("--run", type=int, metavar="RUN", help="a finished run (default: the background model)")
    add("--photos", type=int, default=20, metavar="N", help="how many to list (default: 20)")

    command("review", assisting.review, "list likely label mistakes, the most suspect first")

    def recipe_options(add: Callable[..., object]) -> None:
        add("--detector", action="append", metavar="NAME", help="may be given more than once")
        add("--minutes", type=float, metavar="M", help="wall time but for downloads (default: 10)")
        add("--epochs", type=int, metavar="N", help="train by epochs; --minutes still ends it")
        add("--seed", type=int, metavar="N")
        add("--size", type=int, metavar="PIXELS", help="the longer side that the network sees")
        add("--as-published", action="store_true", help="the paper's network and recipe")
        add("--switch", action="append", metavar="NAME=VALUE", help="such as backbone=resnet50")
        add("--balance", action=argparse.BooleanOptionalAction, help="draw rare classes more often")
        add("--start-from", type=int, metavar="RUN", help="an earlier run's weights")
        add("--weights", type=Path, metavar="DIR", help="a folder with pretrained weights")

    recipe_options(command("train", training.train, "train on the done photos"))

    add = command("resume", training.resume, "go on with a run that was stopped or cut off")
    add("run", type=int, metavar="RUN")

    add = command("pack", training.pack, "put a training in a folder, for another computer")
    add("out", type=Path, metavar="OUT")
    recipe_options(add)

    add = command("unpack", training.unpack, "bring back a packed run that has been trained")
    add("folder", type=Path, metavar="FOLDER")

    add = command("evaluate", scores.evaluate, "score a run on the test photos")
    add("run", type=int, metavar="RUN")

    add = command("compare", scores.compare, "score runs side by side")
    add("runs", type=int, nargs="+", metavar="RUN")
    add("--report", type=Path, metavar="FILE.html", help="write one file with all the evidence")
    add("--out", type=Path, metavar="DIR", help="write every chart and table there")

    add = command("rival", scores.rival, "make a run of another model's detections, to compare")
    add("name", metavar="NAME")
    add("paths", type=Path, nargs="+", metavar="PATH", help="COCO results, YOLO text or CSV")

    add = command("study", training.study, "train an ablation or several seeds, and give the table")
    add("runs", type=int, nargs="*", metavar="RUN", help="runs whose recipes to repeat")
    add("--ablation", metavar="NAME", help="such as gfcd-yoloxs/attention")
    add("--seeds", type=int, default=4, metavar="N", help="for each variant (default: 4)")
    add("--show", type=int, metavar="STUDY", help="train nothing, and give an earlier one's table")
    add("--csv", type=Path, metavar="FILE.csv")
    recipe_options(add)

    command("runs", training.list_runs, "list the project's runs")

    add = command("export", models.export, "write a run's model file")
    add("run", type=int, metavar="RUN")
    add("file", type=Path, metavar="FILE.onnx")
    add(
        "--int8", action="store_true", help="a smaller, faster file, weighed against full precision"
    )

    add = command("detect", models.detect, "run a model file on photos or video", project=False)
    add("file", type=Path, metavar="FILE.onnx")
    add("paths", type=Path, nargs="+", metavar="PATH", help="photos, videos or folders")
    add("--out", type=Path, required=True, metavar="DIR")
    add("--confidence", type=float, metavar="C", help="from 0 to 1 (default: the model file's)")
    add("--marked", action="store_true", help="also write the photos and videos with their boxes")
    add("--report", action="store_true", help="also write the survey's report.html")
    add("--project", type=Path, help="take blocks and dates from it, and keep the survey in it")

    if not given or (len(given) == 1 and given[0] not in commands.choices and given[0][:1] != "-"):
        project = Path(given[0]) if given else None
        return argparse.Namespace(command=window.open_window, project=project, json=False)
    return parser.parse_args(given)
