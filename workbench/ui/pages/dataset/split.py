"""The three sides, what is on each, and ways to split differently."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFormLayout, QSpinBox, QWidget

from workbench.dataset.balance import box_counts
from workbench.dataset.split import FEWEST_PHOTOS, PRESETS
from workbench.domain.photo import Split
from workbench.domain.snapshot import Snapshot
from workbench.domain.words import SPLIT_NAMES, counted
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


_LISTED = 6
_HELD_OUT = {
    ("block", Split.TEST): "Whole blocks are held out for the test: {}.",
    ("day", Split.TEST): "Whole dates are held out for the test: {}.",
    ("block", Split.VAL): "Whole blocks choose the best weights: {}.",
    ("day", Split.VAL): "Whole dates choose the best weights: {}.",
}
_AWAITED = {
    "block": "There are no test photos yet. They will be a whole block that the model has never "
    "seen, so label some photos of another block.",
    "day": "There are no test photos yet. They will be those of a date that the model has never "
    "seen, so label some photos of another date.",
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
        self.left_out = Notice(button("Show them", lambda: workspace.show_photos(self._left_out)))
        self.lacking = {
            side: Notice(
                button(
                    f"Add a {SPLIT_NAMES[side].lower()} part",
                    partial(workspace.edit, splitting.add_split, side),
                )
            )
            for side in (Split.VAL, Split.TEST)
        }
        self.counts, self.shapes = Chart("Boxes and photos by class"), Chart("Box sizes and places")
        top = card(
            row(
                (column(self.summary, self.held_out, self.method, spacing=2), 1),
                button("Split differently…", self._ask),
            )
        )
        charts = row((card(self.counts), 6), (card(self.shapes), 5))
        self.setLayout(column(top, self.few, self.left_out, *self.lacking.values(), (charts, 1)))

    def fill(self, snapshot: Snapshot) -> None:
        train, val, test = (len(snapshot.split(side)) for side in Split)
        self.summary.setText(
            f"{counted(train, 'photo')} train, {val:,} choose the best weights, and "
            f"{test:,} test the result"
        )
        with self._workspace.project.reading() as db:
            scheme, held = splitting.scheme(db), splitting.held_out(db)
        related = len(snapshot.photos) - len({photo.group for photo in snapshot.photos})
        kept = "A photo keeps its side as the project grows, and an imported split is kept."
        together = f"Copies, bursts, tiles and overlapping views stay together: {related:,} found."
        self.method.setText(f"{kept} {together}")
        self.held_out.setText(" ".join(_held_out(scheme, held, bool(test))))
        self.held_out.setVisible(bool(self.held_out.text()))
        too_few = len(snapshot.photos) < FEWEST_PHOTOS and not val + test
        self.few.say(
            f"With under {FEWEST_PHOTOS} done photos none can be spared: all train, and the "
            "score is not measured.",
            when=too_few,
        )
        self._left_out = [photo.id for photo in snapshot.photos if photo.split is None]
        sentences = [
            "Left out of training, as they show some of the same scene as validation or test "
            f"photos: {counted(len(self._left_out), 'photo')}."
        ]
        if len(self._left_out) > train:
            sentences.append("Split differently, and more of them may train.")
        self.left_out.say(" ".join(sentences), when=self._left_out)
        self.lacking[Split.VAL].say(
            "Without validation photos, a run keeps its last weights and a default threshold.",
            when=not val and not too_few,
        )
        self.lacking[Split.TEST].say(
            _AWAITED[scheme.whole]
            if scheme.whole
            else "Without test photos, there is no fair score.",
            when=not test and not too_few,
        )
        self.counts.plot(partial(_draw_counts, snapshot))
        self.shapes.plot(partial(_draw_shapes, snapshot))

    def _ask(self) -> None:
        project = self._workspace.project
        with project.reading() as db:
            now = splitting.scheme(db)
        shares = choice("Shares", options=[(name, name) for name in PRESETS])
        shares.setCurrentText(next((name for name in PRESETS if PRESETS[name] == now.shares), ""))
        wholes = [
            (kind, value)
            for kind in ("site", "block", "day")
            for value in photos.values(project, kind)
        ]
        test = choice(
            "Test photos",
            options=[
                ("Whole blocks or dates, if there are enough", "whole"),
                ("Drawn by lot", "lot"),
                *((f"All of {k} {v}", n) for n, (k, v) in enumerate(wholes)),
            ],
        )
        seed = QSpinBox(maximum=999_999, value=now.seed)
        lines = QFormLayout()
        for title, field in (
            ("Training / validation / test", shares),
            ("Test photos", test),
            ("Number of the lot (seed)", seed),
        ):
            lines.addRow(title, field)
        warning = label(
            "Every photo gets a new side, also one that was imported with its own. Earlier runs "
            "are then scored only on the test photos that they never saw. Ctrl+Z takes it back.",
            "muted",
            wrap=True,
        )
        if dialogs.form(self.window(), "Split differently", "Split", lines, warning, width=500):
            picked = test.currentData()
            wanted = Scheme(
                PRESETS[shares.currentData()],
                seed.value(),
                hold_out=wholes[picked] if isinstance(picked, int) else None,
                by_lot=picked == "lot",
            )
            self._workspace.edit(splitting.split_again, wanted)


def _held_out(scheme: Scheme, held: dict[Split, list[str]], tested: bool) -> Iterator[str]:
    """Sentences that say where the scored photos come from."""
    if scheme.hold_out:
        yield "The test photos are all of {} {}.".format(*scheme.hold_out)
    elif tested and not held.get(Split.TEST):
        yield "The test photos were not chosen by block or date."
    for side, names in held.items():
        if names and scheme.whole:
            listed = ", ".join(names[:_LISTED] + ["…"] * (len(names) > _LISTED))
            yield _HELD_OUT[scheme.whole, side].format(listed)


def _draw_counts(snapshot: Snapshot, figure: "Figure", look: "ChartStyle") -> None:
    from workbench.reports.dataset_charts import draw_counts

    counts = {
        SPLIT_NAMES[side]: box_counts(snapshot.split(side), len(snapshot.classes)) for side in Split
    }
    panels = {
        "Boxes": {side: [*each.sum(axis=0), 0] for side, each in counts.items()},
        "Photos": {
            side: [*(each > 0).sum(axis=0), (~each.any(axis=1)).sum()]
            for side, each in counts.items()
        },
    }
    draw_counts([*snapshot.classes, "(no boxes)"], panels, figure, look)


def _draw_shapes(snapshot: Snapshot, figure: "Figure", look: "ChartStyle") -> None:
    from workbench.reports.dataset_charts import draw_shapes

    draw_shapes(snapshot.photos, figure, look)
