"""Writes a model file, and runs it on a folder of photos."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path

from PIL import Image

from workbench.domain.files import unused
from workbench.domain.palette import class_colour
from workbench.domain.words import counted, points
from workbench.imaging.decode import opened, upright
from workbench.imaging.marking import mark
from workbench.inference.batch import Found, Summary, detect_photos
from workbench.inference.model_file import ModelFile
from workbench.project import exporting, runs
from workbench.ui import dialogs
from workbench.ui.pages.page import Page
from workbench.ui.tasks import Task, TaskBar
from workbench.ui.tiles import Tile, Tiles
from workbench.ui.widgets import button, card, choice, column, emphasise, label, offer, panel, row
from workbench.ui.workspace import Workspace

_KINDS = "Model files (*.onnx)"


@dataclass(frozen=True, eq=False)
class _Seen:
    found: Found
    classes: Sequence[str]

    def picture(self) -> Image.Image:
        with opened(self.found.path) as image:
            picture = upright(image, 480)
        scale, boxes = picture.width / self.found.width, self.found.boxes
        colours = [class_colour(n) for n in range(len(self.classes))]
        return mark(picture, boxes.scaled(scale, scale), colours)

    def note(self) -> str:
        counts = Counter(self.classes[kind] for kind in self.found.boxes.classes)
        return (
            ", ".join(f"{name}: {count}" for name, count in counts.most_common()) or "Nothing found"
        )


class DeployPage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, workspace.runs_changed)
        self._seen: list[_Seen] = []
        self._model = exporting.newest(self.project)
        self.runs = choice("Run")
        self.runs.setMaximumWidth(340)
        self.export_button = button("Write a model file…", self._export)
        self.detect_button = button("Look at a folder of photos…", self._detect)
        self.written, self.news = label(style="muted", wrap=True), label(style="muted", wrap=True)
        self.bar = TaskBar(precious=True)
        self.bar.ended.connect(self.outdate)
        self.tiles = Tiles("Detections", self._describe, _Seen.picture, (296, 222))
        first = card(
            label("1. Make the model file", "heading"),
            row((self.runs, 1), self.export_button, None),
            self.written,
            None,
        )
        other = button("Use another model file…", self._choose_model)
        second = card(
            label("2. Use it", "heading"), row(self.detect_button, other, None), self.news, None
        )
        self.display(
            panel(column(row((first, 1), (second, 1)), self.bar, (self.tiles, 1), margin=12))
        )

    def refresh(self) -> None:
        usable = [run for run in runs.listed(self.project) if run.usable][::-1]
        best = runs.recommended(usable)
        usable.sort(key=lambda run: run != best)
        offer(
            self.runs,
            [(f"{run.name}, validation {points(run.val_map50)}", run.id) for run in usable],
        )
        self.runs.setEnabled(bool(usable))
        self.export_button.setEnabled(bool(usable) and not self.bar.busy)
        self.detect_button.setEnabled(self._model is not None and not self.bar.busy)
        emphasise(self.export_button, self._model is None)
        emphasise(self.detect_button, self._model is not None)
        if self._model is None or not self.written.text():
            self.written.setText(
                "One file holds all that is needed in the field."
                if usable
                else "Train a run first."
            )
        if not self._seen:
            self.news.setText(
                f"With {self._model.name}."
                if self._model
                else "Write or choose a model file first."
            )

    def _export(self) -> None:
        run = self.runs.currentData()
        target = dialogs.new_file(
            self,
            "Model file",
            self.project.folder / f"{self.project.folder.name} {run}.onnx",
            _KINDS,
        )
        if target is None:
            return

        def work(task: Task) -> str:
            exported = exporting.export(self.project, run, target, task.supervisor, task.progress)
            return exporting.in_words(target, exported)

        def done(text: str) -> None:
            self.written.setText(text)
            self._use(target)

        self.bar.start("Writing the model file", work, done)
        self.refresh()

    def _choose_model(self) -> None:
        if model := dialogs.file(self, "Choose a model file", _KINDS):
            self._use(model)

    def _use(self, model: Path) -> None:
        self._model, self._seen = model, []
        self.tiles.show_items([])
        self.refresh()

    def _detect(self) -> None:
        folder = dialogs.folder(self, "Choose a folder of photos")
        if folder is not None and self._model is not None:
            self.bar.start(
                "Looking", partial(self._look, self._model, folder), self._sum_up, self._add
            )
            self._use(self._model)

    def _look(self, file: Path, folder: Path, task: Task) -> Summary:
        model = ModelFile(file)
        out = unused(self.project.folder / "surveys" / f"{date.today()} {folder.name}")

        def found(each: Found) -> None:
            task.told.emit(_Seen(each, model.card.classes))

        return detect_photos(model, [folder], out, progress=task.progress, found=found)

    def _add(self, seen: _Seen) -> None:
        self._seen.append(seen)
        self.tiles.show_items(range(len(self._seen)))

    def _sum_up(self, summary: Summary) -> None:
        found = f"{counted(summary.detections, 'detection')} in {counted(summary.photos, 'photo')}"
        self.news.setText(f"Wrote {found} to {summary.csv}.")
        if summary.problems:
            dialogs.show_lines(self.window(), "Photos that were skipped", found, summary.problems)

    def _describe(self, items: Sequence[int]) -> dict[int, Tile]:
        return {
            n: Tile(self._seen[n], self._seen[n].found.name, self._seen[n].note()) for n in items
        }
