"""The three splits, what is in each, and ways to split differently."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFormLayout, QSpinBox, QWidget

from workbench.dataset.balance import box_counts
from workbench.dataset.split import MIN_PHOTOS, PRESETS
from workbench.domain.i18n import tr, tr_as, tr_n
from workbench.domain.photo import Split
from workbench.domain.snapshot import Snapshot
from workbench.project.dataset import splitting
from workbench.project.dataset.splitting import Scheme
from workbench.project.labels import photos
from workbench.ui import dialogs
from workbench.ui.chart import Chart
from workbench.ui.widgets import Notice, button, card, choice, column, label, row
from workbench.ui.workspace import Workspace

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from workbench.reports.style import ChartStyle


_MAX_NAMES = 6
_NO_TEST_YET = {
    "block": tr(
        "There are no test photos yet. They will be a whole block that the model has never "
        "seen, so label some photos of another block."
    ),
    "day": tr(
        "There are no test photos yet. They will be those of a date that the model has never "
        "seen, so label some photos of another date."
    ),
}


class SplitView(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._left_out: list[int] = []
        self.summary = label(style="heading", wrap=True)
        self.held_out = label(wrap=True)
        self.method = label(style="muted", wrap=True)
        self.few = Notice()
        self.left_out = Notice(
            button(tr("Show them"), lambda: workspace.show_photos(self._left_out))
        )
        additions = {Split.VAL: tr("Add a validation part"), Split.TEST: tr("Add a test part")}
        self.lacking = {
            split: Notice(button(title, partial(workspace.edit, splitting.add_split, split)))
            for split, title in additions.items()
        }
        self.counts, self.sizes = (
            Chart(tr("Boxes and photos by class")),
            Chart(tr("Box sizes and places")),
        )
        top = card(
            row(
                (column(self.summary, self.held_out, self.method, spacing=2), 1),
                button(tr("Split differently…"), self._ask_for_new_split),
            )
        )
        charts = row((card(self.counts), 6), (card(self.sizes), 5))
        self.setLayout(column(top, self.few, self.left_out, *self.lacking.values(), (charts, 1)))

    def fill(self, snapshot: Snapshot) -> None:
        train, val, test = (len(snapshot.split(split)) for split in Split)
        self.summary.setText(
            tr_n(
                "{count} photo trains, {val} choose the best weights, and {test} test the result",
                "{count} photos train, {val} choose the best weights, and {test} test the result",
                train,
                val=f"{val:,}",
                test=f"{test:,}",
            )
        )
        with self._workspace.project.reading() as db:
            scheme, held = splitting.scheme(db), splitting.held_out(db)
        related = len(snapshot.photos) - len({photo.group for photo in snapshot.photos})
        kept = tr("A photo stays in its part as the project grows, and an imported split is kept.")
        together = tr(
            "Copies, bursts, tiles and overlapping views stay together: {number} found.",
            number=f"{related:,}",
        )
        self.method.setText(f"{kept} {together}")
        self.held_out.setText(" ".join(_describe_hold_out(scheme, held, bool(test))))
        self.held_out.setVisible(bool(self.held_out.text()))
        too_few = len(snapshot.photos) < MIN_PHOTOS and not val + test
        self.few.show_text(
            tr(
                "With under {fewest} done photos none can be spared: all train, and the "
                "score is not measured.",
                fewest=MIN_PHOTOS,
            ),
            when=too_few,
        )
        self._left_out = [photo.id for photo in snapshot.photos if photo.split is None]
        sentences = [
            tr_n(
                "Left out of training, as they show some of the same scene as validation or "
                "test photos: {count} photo.",
                "Left out of training, as they show some of the same scene as validation or "
                "test photos: {count} photos.",
                len(self._left_out),
            )
        ]
        if len(self._left_out) > train:
            sentences.append(tr("Split differently, and more of them may train."))
        self.left_out.show_text(" ".join(sentences), when=self._left_out)
        self.lacking[Split.VAL].show_text(
            tr("Without validation photos, a run keeps its last weights and a default threshold."),
            when=not val and not too_few,
        )
        self.lacking[Split.TEST].show_text(
            _NO_TEST_YET[scheme.whole]
            if scheme.whole
            else tr("Without test photos, there is no fair score."),
            when=not test and not too_few,
        )
        self.counts.plot(partial(_draw_counts, snapshot))
        self.sizes.plot(partial(_draw_sizes, snapshot))

    def _ask_for_new_split(self) -> None:
        project = self._workspace.project
        with project.reading() as db:
            now = splitting.scheme(db)
        shares = choice(tr("Shares"), options=[(name, name) for name in PRESETS])
        shares.setCurrentText(next((name for name in PRESETS if PRESETS[name] == now.shares), ""))
        places = [
            (place, value)
            for place in ("site", "block", "day")
            for value in photos.distinct_values(project, place)
        ]
        test = choice(
            tr("Test photos"),
            options=[
                (tr("Whole blocks or dates, if there are enough"), "whole"),
                (tr("Drawn by lot"), "lot"),
                *((_hold_out_title(*place), n) for n, place in enumerate(places)),
            ],
        )
        seed = QSpinBox(maximum=999_999, value=now.seed)
        form = QFormLayout()
        for title, field in (
            (tr("Training / validation / test"), shares),
            (tr("Test photos"), test),
            (tr("Number of the lot (seed)"), seed),
        ):
            form.addRow(title, field)
        warning = label(
            tr(
                "Every photo gets a new part, also one that was imported with its own. Earlier "
                "runs are then scored only on the test photos that they never saw. Ctrl+Z takes "
                "it back."
            ),
            "muted",
            wrap=True,
        )
        if dialogs.form(
            self.window(), tr("Split differently"), tr_as("verb", "Split"), form, warning, width=500
        ):
            picked = test.currentData()
            wanted = Scheme(
                PRESETS[shares.currentData()],
                seed.value(),
                hold_out=places[picked] if isinstance(picked, int) else None,
                by_lot=picked == "lot",
            )
            self._workspace.edit(splitting.split_again, wanted)


def _describe_hold_out(scheme: Scheme, held: dict[Split, list[str]], tested: bool) -> Iterator[str]:
    """Sentences that say where the scored photos come from."""
    if scheme.hold_out:
        place, name = scheme.hold_out
        yield {
            "site": tr("The test photos are all of site {name}.", name=name),
            "block": tr("The test photos are all of block {name}.", name=name),
            "day": tr("The test photos are all of day {name}.", name=name),
        }[place]
    elif tested and not held.get(Split.TEST):
        yield tr("The test photos were not chosen by block or date.")
    for split, names in held.items():
        if names and scheme.whole:
            listed = ", ".join(names if len(names) <= _MAX_NAMES else [*names[:_MAX_NAMES], "…"])
            yield {
                ("block", Split.TEST): tr(
                    "Whole blocks are held out for the test: {names}.", names=listed
                ),
                ("day", Split.TEST): tr(
                    "Whole dates are held out for the test: {names}.", names=listed
                ),
                ("block", Split.VAL): tr(
                    "Whole blocks choose the best weights: {names}.", names=listed
                ),
                ("day", Split.VAL): tr(
                    "Whole dates choose the best weights: {names}.", names=listed
                ),
            }[scheme.whole, split]


def _hold_out_title(place: str, name: str) -> str:
    return {
        "site": tr("All of site {name}", name=name),
        "block": tr("All of block {name}", name=name),
        "day": tr("All of day {name}", name=name),
    }[place]


def _draw_counts(snapshot: Snapshot, figure: Figure, style: ChartStyle) -> None:
    from workbench.reports.dataset_charts import draw_counts

    counts = {
        split.title: box_counts(snapshot.split(split), len(snapshot.classes)) for split in Split
    }
    panels = {
        tr("Boxes"): {split: [*each.sum(axis=0), 0] for split, each in counts.items()},
        tr("Photos"): {
            split: [*(each > 0).sum(axis=0), (~each.any(axis=1)).sum()]
            for split, each in counts.items()
        },
    }
    draw_counts([*snapshot.classes, tr("(no boxes)")], panels, figure, style)


def _draw_sizes(snapshot: Snapshot, figure: Figure, style: ChartStyle) -> None:
    from workbench.reports.dataset_charts import draw_box_sizes_and_places

    draw_box_sizes_and_places(snapshot.photos, figure, style)
