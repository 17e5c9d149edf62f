"""Writes a model file, and runs it on a folder of photos."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PIL import Image, ImageDraw

from workbench.domain.palette import class_colour
from workbench.domain.words import counted
from workbench.imaging.decode import opened, upright
from workbench.inference.batch import Found, Summary, detect_photos
from workbench.inference.model_file import ModelFile
from workbench.project import exporting, runs
from workbench.ui import dialogs
from workbench.ui.pages.page import Page
from workbench.ui.tasks import Task, TaskBar
from workbench.ui.tiles import Tile, Tiles
from workbench.ui.widgets import button, card, choice, column, label, offer, panel, row
from workbench.ui.workspace import Workspace


class DeployPage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, workspace.runs_changed)
        self.found: list[Found] = []
        self.model = exporting.newest(self.project)
        self.runs = choice("Run")
        self.export_button = button("Write a model file…", self._export)
        self.detect_button = button("Look at a folder of photos…", self._detect, "primary")
        self.news = label(style="muted", wrap=True)
        self.bar = TaskBar(precious=True)
        self.tiles = Tiles("Detections", self._describe, self._marked, (296, 222))
        top = card(
            row(self.runs, self.export_button, None, self.detect_button), self.news, self.bar
        )
        self.display(panel(column(top, (self.tiles, 1), margin=12)))

    def refresh(self) -> None:
        usable = [run for run in runs.listed(self.project) if run.usable]
        offer(self.runs, [(run.name, run.id) for run in reversed(usable)])
        self.export_button.setEnabled(bool(usable))
        self.detect_button.setEnabled(self.model is not None)

    def _export(self) -> None:
        run = self.runs.currentData()
        target = dialogs.new_file(self, "Model file", self.project.folder / f"run-{run}.onnx")
        if target is None:
            return

        def work(task: Task) -> str:
            return exporting.in_words(
                target, exporting.export(self.project, run, target, task.supervisor, task.progress)
            )

        def done(text: str) -> None:
            self.model = target
            self.news.setText(text)
            self.refresh()

        self.bar.start("Writing the model file", work, done)

    def _detect(self) -> None:
        folder = dialogs.folder(self, "Choose a folder of photos")
        if folder is not None and self.model is not None:
            self.found = []
            self.bar.start(
                "Looking", partial(self._look, self.model, folder), self._sum_up, self._add
            )

    def _look(self, model: Path, folder: Path, task: Task) -> Summary:
        out = self.project.folder / "surveys"
        return detect_photos(
            ModelFile(model), [folder], out, progress=task.progress, found=task.told.emit
        )

    def _add(self, found: Found) -> None:
        self.found.append(found)
        self.tiles.show_items(range(len(self.found)))

    def _sum_up(self, summary: Summary) -> None:
        text = f"Wrote {counted(summary.detections, 'detection')} to {summary.csv}."
        self.news.setText(" ".join([text, *summary.problems]))

    def _describe(self, items: Sequence[int]) -> dict[int, Tile]:
        found = {n: self.found[n] for n in items}
        return {
            n: Tile((id(self.found), n), f.name, counted(len(f.boxes), "find"))
            for n, f in found.items()
        }

    def _marked(self, key: tuple[int, int]) -> Image.Image:
        found = self.found[key[1]]
        with opened(found.path) as image:
            picture = upright(image, 600)
        pen = ImageDraw.Draw(picture)
        for box, kind in zip(
            found.boxes.xyxy * picture.width / found.width, found.boxes.classes, strict=True
        ):
            pen.rectangle(box.tolist(), outline=class_colour(kind), width=3)
        return picture
