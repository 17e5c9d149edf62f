"""One button, and the model as it learns."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QImage

from workbench.api import discovery
from workbench.domain.boxes import Boxes
from workbench.domain.palette import run_colour
from workbench.domain.photo import Status
from workbench.domain.words import counted
from workbench.imaging.marking import mark
from workbench.imaging.thumbnails import thumbnail
from workbench.jobs import events
from workbench.project.labels import photos
from workbench.project.train import packing, planning, pretrained, runs, training, unpacking
from workbench.project.train.runs import Run, State
from workbench.ui import dialogs
from workbench.ui.chart import Chart
from workbench.ui.pages.page import Page
from workbench.ui.pages.train.options import Options
from workbench.ui.pages.train.queue import Queue
from workbench.ui.pages.train.run_list import RunList
from workbench.ui.pictures import to_qt
from workbench.ui.sheet import Sheet
from workbench.ui.tasks import Task, TaskBar
from workbench.ui.widgets import (
    Minutes,
    Notice,
    Scroller,
    button,
    card,
    column,
    empty_state,
    label,
    panel,
    row,
)
from workbench.ui.workspace import Workspace

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from workbench.reports.style import ChartStyle

_INTRODUCTION = (
    "Say how long you can wait, and the rest is chosen from your photos. You can go on labelling "
    "meanwhile. The first training downloads up to 135 MB: a model to start from."
)


class TrainPage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, workspace.changed, workspace.runs_changed)
        self._runs: list[Run] = []
        self._seen: dict[int, QImage] = {}
        self._hardware = ""
        self._colours: list[str] = []
        self.keyed = self.minutes = Minutes(planning.DEFAULT_MINUTES)
        self.train_button = button("Train", self._train, "primary")
        self.train_button.setMinimumWidth(120)
        self.more_button = button("More")
        self.more_button.setCheckable(True)
        self.compare_button = button(
            "Go on to Compare", partial(workspace.page_wanted.emit, "Compare")
        )
        self.plan = label(_INTRODUCTION, "muted", wrap=True)
        self.waiting = Notice(button("Mark them done", self._include_waiting))
        self.in_doubt = Notice(button("Look at them", self._show_in_doubt))
        self.remarks = Notice()
        self.bar, self.errand = Queue(workspace), TaskBar(precious=True)
        self.bar.heard.connect(self._hear)
        self.bar.trained.connect(self._announce)
        self.errand.ended.connect(workspace.runs_changed)
        self.chart = Chart("Learning curves", 180)
        self.sheet = Sheet("Validation photos")
        self.run_list = RunList(workspace)
        self.table = self.run_list.table
        self.table.itemSelectionChanged.connect(self._describe)
        self.resume_button = button("Resume", lambda: self.bar.resume(self._chosen()[0].id))
        self.options = Options()
        for changed in (
            self.options.published.toggled,
            self.options.numbers["epochs"].valueChanged,
        ):
            changed.connect(lambda: self.minutes.setEnabled(not self.options.by_epochs))

        errands = (
            button("Weights from a folder…", self._adopt),
            button("Pack for another computer…", self._pack),
            button("Bring a packed run back…", self._unpack),
        )
        more = card((Scroller(self.options), 1), *errands, width=370)
        more.hide()
        self.more_button.toggled.connect(more.setVisible)
        controls = row(
            label("I can wait"),
            self.minutes,
            self.train_button,
            self.resume_button,
            None,
            self.compare_button,
            self.more_button,
        )
        self._watching = card(label("What it finds on validation photos", "muted"), (self.sheet, 1))
        self._watching.hide()
        self._learning = panel(
            column((row((card(self.chart), 2), (self._watching, 1)), 5), (card(self.run_list), 3))
        )
        self._empty = empty_state(
            "Nothing is trained yet",
            "Press Train, and watch the model learn here. Ten done photos do for a first try.",
        )
        main = column(
            card(controls, self.plan, self.bar, self.errand),
            self.waiting,
            self.in_doubt,
            self.remarks,
            (self._learning, 1),
            (self._empty, 1),
        )
        self.display(panel(row((main, 1), more, margin=12)))

    def refresh(self) -> None:
        waiting = len(photos.boxed_but_not_done(self.project))
        self.waiting.say(
            f"Left out, having boxes but not being done: {counted(waiting, 'photo')}.", when=waiting
        )
        self.in_doubt.say(training.in_doubt_note(self.project))
        self.train_button.setText("Queue another" if self.bar.busy else "Train")
        known, self._runs = len(self._runs), runs.listed(self.project)[::-1]
        self._learning.setVisible(bool(self._runs))
        self._empty.setVisible(not self._runs)
        usable = [run for run in self._runs if run.usable]
        self.options.offer_runs(usable)
        self.compare_button.setVisible(bool(usable))
        self.run_list.show_runs(self._runs)
        if len(self._runs) != known:
            self.table.selectRow(0)
        self._describe()

    def _chosen(self) -> list[Run]:
        return self._runs[max(self.table.currentRow(), 0) :][:1]

    def _describe(self) -> None:
        chosen = self._chosen()
        remarks = [*discovery.detectors().broken, self._hardware, *(run.message for run in chosen)]
        self.remarks.say(" ".join(filter(None, remarks)))
        self.resume_button.setVisible(any(runs.resumable(self.project, run) for run in chosen))
        self.plan.setText(chosen[0].plan if chosen else _INTRODUCTION)
        self.chart.plot(partial(self._draw, chosen))

    def _draw(self, shown: Sequence[Run], figure: "Figure", look: "ChartStyle") -> None:
        from workbench.reports.charts import Curve, draw_learning

        curves = [
            Curve(run.name, run_colour(run.id), runs.curve(self.project, run.id)) for run in shown
        ]
        draw_learning(curves, figure, look)

    def _hear(self, run: int, event: events.Event) -> None:
        match event:
            case events.Detected(photo, rows):
                about = photos.details(self.project, [photo])[photo]
                picture = thumbnail(self.project.cache, about.path)
                scale = picture.width / about.width
                boxes = Boxes.from_rows(rows).scaled(scale, scale)
                self._seen[photo] = to_qt(mark(picture, boxes, self._colours))
                self.sheet.show_pictures(list(self._seen.values()))
                self._watching.show()
                return
            case events.Started(device, precision, note=note):
                self._seen.clear()
                self._hardware = planning.Machine(device, precision, note=note).advice
                self._colours = runs.class_colours(self.project, runs.get(self.project, run))
        self.outdate()

    def _announce(self, made: list[Run]) -> None:
        if made and (best := made[0]).state == State.FINISHED:
            self.workspace.said.emit(
                f"{best.name}, the best of these on validation photos, is ready."
                if len(made) > 1
                else f"{best.name} is ready."
            )
            self._runs = runs.listed(self.project)[::-1]
            self.outdate()
            self.table.selectRow([run.id for run in self._runs].index(best.id))

    def _include_waiting(self) -> None:
        self.workspace.edit(photos.mark, photos.boxed_but_not_done(self.project), Status.DONE)

    def _show_in_doubt(self) -> None:
        self.workspace.show_photos(photos.boxed_but_in_doubt(self.project), "Label")

    def _train(self) -> None:
        self.bar.add(self.options.request(self.minutes.value()))

    def _adopt(self) -> None:
        if folder := dialogs.folder(self, "Choose the folder that holds the weights"):
            self.errand.start(
                "Checking the weights",
                lambda _: (
                    f"Took in {' and '.join(each.title for each in pretrained.adopt(folder))}."
                ),
                self.workspace.said.emit,
            )

    def _pack(self) -> None:
        request = self.options.request(self.minutes.value())
        if parent := dialogs.folder(self, "Where to put the new folder"):

            def work(task: Task) -> str:
                out = packing.new_folder(self.project, parent)
                packing.pack(self.project, request, out, task.progress)
                return f"Packed {out}. Its README.txt says how to train it."

            self.errand.start("Packing", work, self.workspace.said.emit)

    def _unpack(self) -> None:
        if folder := dialogs.folder(self, "Choose the packed run's folder"):
            self.errand.start(
                "Bringing it back",
                lambda _: [unpacking.unpack(self.project, folder)],
                self._announce,
            )
