"""One button, and the model as it learns."""

from functools import partial

from workbench.api import discovery
from workbench.domain.i18n import tr, tr_as, tr_n
from workbench.domain.photo import Status
from workbench.jobs import events
from workbench.project.compare import recommending
from workbench.project.compare.recommending import Recommendation
from workbench.project.labels import photos
from workbench.project.train import packing, planning, pretrained, runs, training, unpacking
from workbench.project.train.planning import Request
from workbench.project.train.runs import Run, State
from workbench.ui import dialogs
from workbench.ui.next_steps import next_steps
from workbench.ui.pages.page import Page
from workbench.ui.pages.train.forecast import Forecast
from workbench.ui.pages.train.options import Options
from workbench.ui.pages.train.queue import TrainingQueue
from workbench.ui.pages.train.run_details import RunDetails
from workbench.ui.pages.train.run_list import RunList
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


class TrainPage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, workspace.changed, workspace.runs_changed)
        self._runs: list[Run] = []
        self._hardware_advice = self._setback = ""
        self.initial_focus = self.minutes = Minutes(planning.DEFAULT_MINUTES)
        self.train_button = button(tr_as("button", "Train"), self._train, "primary")
        self.train_button.setMinimumWidth(120)
        self.more_button = button(tr("More"))
        self.more_button.setCheckable(True)
        self.compare_button = button(
            tr("Go on to Compare"), partial(workspace.page_wanted.emit, "compare")
        )
        self.introduction = label(_introduction(), "muted", wrap=True)
        self.waiting = Notice(button(tr("Mark them done"), self._mark_waiting_done))
        self.to_recheck = Notice(button(tr("Look at them"), self._show_photos_to_recheck))
        self.remarks = Notice()
        self.bar, self.file_bar = TrainingQueue(workspace), TaskBar(ask_before_closing=True)
        self.bar.event_received.connect(self._on_event)
        self.bar.trained.connect(self._announce)
        self.file_bar.ended.connect(workspace.runs_changed)
        next_steps(workspace).training_wanted.connect(self._queue)
        self.details = RunDetails(workspace, lambda: self.bar.any_busy)
        self.run_list = RunList(workspace)
        self.table = self.run_list.table
        self.table.itemSelectionChanged.connect(self._show_selected)
        self.resume_button = button(tr("Resume"), lambda: self.bar.resume(self._selected()[0].id))
        self.options = Options()
        self.forecast = Forecast(workspace, self._request)
        for changed in (self.options.turns_changed, self.minutes.valueChanged):
            changed.connect(self.forecast.refresh)
        self.options.turns_changed.connect(
            lambda: self.minutes.setEnabled(not self.options.by_epochs)
        )

        file_buttons = (
            button(tr("Weights from a folder…"), self._import_weights),
            button(tr("Pack for another computer…"), self._pack),
            button(tr("Bring a packed run back…"), self._unpack),
        )
        more = card((Scroller(self.options), 1), *file_buttons, width=370)
        more.hide()
        self.more_button.toggled.connect(more.setVisible)
        controls = row(
            label(tr("I can wait")),
            self.minutes,
            self.train_button,
            self.resume_button,
            None,
            self.compare_button,
            self.more_button,
        )
        self._learning = panel(column((self.details, 1), card(self.run_list)))
        self._empty = empty_state(
            tr("Nothing is trained yet"),
            tr("Press Train, and watch the model learn here. Ten done photos do for a first try."),
        )
        main = column(
            card(
                controls,
                self.introduction,
                self.forecast,
                self.bar,
                self.bar.further_bars,
                self.file_bar,
            ),
            self.waiting,
            self.to_recheck,
            self.remarks,
            (self._learning, 1),
            (self._empty, 1),
        )
        self.display(panel(row((main, 1), more, margin=12)))

    def refresh(self) -> None:
        waiting = len(photos.boxed_but_not_done(self.project))
        self.waiting.show_text(
            tr_n(
                "Left out, having boxes but not being done: {count} photo.",
                "Left out, having boxes but not being done: {count} photos.",
                waiting,
            ),
            when=waiting,
        )
        self.to_recheck.show_text(training.recheck_note(self.project))
        self.train_button.setText(
            tr("Queue another") if self.bar.any_busy else tr_as("button", "Train")
        )
        shown_before, self._runs = len(self._runs), runs.listed(self.project)[::-1]
        self._learning.setVisible(bool(self._runs))
        self._empty.setVisible(not self._runs)
        self.introduction.setVisible(not self._runs)
        self.forecast.setVisible(not self.bar.any_busy)
        usable = [run for run in self._runs if run.usable]
        self.options.offer_runs(usable)
        self.compare_button.setVisible(bool(usable))
        self.run_list.show_runs(self._runs)
        if len(self._runs) != shown_before:
            self.table.selectRow(0)
        self._show_selected()

    def _selected(self) -> list[Run]:
        """The one run that is selected, or else the newest; none where there are no runs."""
        position = max(self.table.currentRow(), 0)
        return self._runs[position : position + 1]

    def _show_selected(self) -> None:
        selected = self._selected()
        remarks = [
            *discovery.detectors().broken,
            self._hardware_advice,
            self._setback,
            *(run.message for run in selected),
        ]
        self.remarks.show_text(" ".join(filter(None, remarks)))
        self.resume_button.setVisible(any(runs.resumable(self.project, run) for run in selected))
        for run in selected:
            self.details.show_run(run)

    def _on_event(self, run: int, event: events.Event) -> None:
        match event:
            case events.Detected():
                self.details.show_preview(run, event)
                return
            case events.Started(device, precision, note=note):
                self.details.start_previews(run)
                self._hardware_advice = planning.Machine(device, precision, note=note).advice
        self.invalidate()

    def _announce(self, result: Recommendation | None) -> None:
        if result is None or (best := result.made[0]).state != State.FINISHED:
            return
        self.workspace.status_message.emit(result.text)
        self._setback = result.text if result.run and result.run not in result.made else ""
        self._runs = runs.listed(self.project)[::-1]
        self.invalidate()
        self.table.selectRow([run.id for run in self._runs].index(best.id))
        self.details.tabs.show_tab("assessment")

    def _mark_waiting_done(self) -> None:
        self.workspace.edit(photos.set_status, photos.boxed_but_not_done(self.project), Status.DONE)

    def _show_photos_to_recheck(self) -> None:
        self.workspace.show_photos(photos.boxed_and_needing_recheck(self.project), "label")

    def _train(self) -> None:
        self._queue(self._request())

    def _request(self) -> Request:
        return self.options.request(self.minutes.value())

    def _queue(self, request: Request) -> None:
        self._setback = ""
        self.details.tabs.show_tab("learning")
        self.bar.add(request)

    def _import_weights(self) -> None:
        if folder := dialogs.folder(self, tr("Choose the folder that holds the weights")):
            self.file_bar.start(
                tr("Checking the weights"),
                lambda _: tr(
                    "Took in {weights}.",
                    weights=", ".join(each.title for each in pretrained.import_folder(folder)),
                ),
                self.workspace.status_message.emit,
            )

    def _pack(self) -> None:
        request = self._request()
        if parent := dialogs.folder(self, tr("Where to put the new folder")):

            def work(task: Task) -> str:
                out = packing.prepare_folder(self.project, parent)
                packing.pack(self.project, request, out, task.progress)
                return tr("Packed {folder}. Its README.txt says how to train it.", folder=out)

            self.file_bar.start(tr("Packing"), work, self.workspace.status_message.emit)

    def _unpack(self) -> None:
        if folder := dialogs.folder(self, tr("Choose the packed run's folder")):
            self.file_bar.start(
                tr("Bringing it back"),
                lambda _: recommending.recommend(
                    self.project, [unpacking.unpack(self.project, folder)]
                ),
                self._announce,
            )


def _introduction() -> str:
    sentences = [
        tr(
            "Say how long you can wait, and the rest is chosen from your photos. You can go on "
            "labelling meanwhile."
        )
    ]
    detectors = discovery.detectors().loaded.values()
    downloads = [
        sum(weights.size for weights in start.weights)
        for detector in detectors
        for start in detector.starts
    ]
    if largest := max(downloads, default=0):
        sentences.append(
            tr(
                "The first training downloads up to {size} MB: a model to start from.",
                size=round(largest / 1e6),
            )
        )
    return " ".join(sentences)
