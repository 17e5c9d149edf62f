"""The three sides, what is on each, and ways to split differently."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFormLayout, QSpinBox, QWidget

from workbench.dataset.balance import box_counts
from workbench.dataset.split import FEWEST_PHOTOS, PRESETS
from workbench.domain.photo import Split
from workbench.domain.snapshot import Snapshot
from workbench.domain.words import SIDE_NAMES, counted
from workbench.project import photos, splitting
from workbench.project.splitting import Scheme
from workbench.ui import dialogs
from workbench.ui.chart import Chart
from workbench.ui.widgets import Notice, button, card, choice, column, label, row
from workbench.ui.workspace import Workspace

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from workbench.reports.look import Look


class SplitView(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._left_out: list[int] = []
        self.summary = label(style="heading", wrap=True)
        self.method = label(style="muted", wrap=True)
        self.few = Notice()
        self.left_out = Notice(button("Show them", lambda: workspace.show_photos(self._left_out)))
        self.lacking = {
            side: Notice(
                button(
                    f"Add a {SIDE_NAMES[side].lower()} part",
                    partial(workspace.edit, splitting.add_side, side),
                )
            )
            for side in (Split.VAL, Split.TEST)
        }
        self.counts, self.shapes = Chart("Boxes and photos by class"), Chart("Box sizes and places")
        top = card(
            row(
                (column(self.summary, self.method, spacing=2), 1),
                button("Split differently…", self._ask),
            )
        )
        charts = row((card(self.counts), 6), (card(self.shapes), 5))
        self.setLayout(column(top, self.few, self.left_out, *self.lacking.values(), (charts, 1)))

    def fill(self, snapshot: Snapshot) -> None:
        train, val, test = (len(snapshot.side(side)) for side in Split)
        self.summary.setText(
            f"{counted(train, 'photo')} train, {val:,} choose the best weights, and "
            f"{test:,} test the result"
        )
        with self._workspace.project.reading() as db:
            held = splitting.scheme(db).hold_out
        related = len(snapshot.photos) - len({photo.group for photo in snapshot.photos})
        self.method.setText(
            (f"The test photos are all of {held[0]} {held[1]}. " if held else "")
            + "A photo keeps its side as the project grows, and an imported split is kept. "
            f"Copies, bursts and tiles stay together: {related:,} found."
        )
        too_few = len(snapshot.photos) < FEWEST_PHOTOS and not val + test
        self.few.say(
            f"With under {FEWEST_PHOTOS} done photos none can be spared: all train, and the "
            "score is not measured.",
            when=too_few,
        )
        self._left_out = [photo.id for photo in snapshot.photos if photo.split is None]
        self.left_out.say(
            "Left out of training, being related to validation or test photos: "
            f"{counted(len(self._left_out), 'photo')}.",
            when=self._left_out,
        )
        self.lacking[Split.VAL].say(
            "Without validation photos, a run keeps its last weights and a default threshold.",
            when=not val and not too_few,
        )
        self.lacking[Split.TEST].say(
            "Without test photos, there is no fair score.", when=not test and not too_few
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
                ("Drawn by lot", None),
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
            held = None if test.currentData() is None else wholes[test.currentData()]
            self._workspace.edit(
                splitting.split_again, Scheme(PRESETS[shares.currentData()], seed.value(), held)
            )


def _draw_counts(snapshot: Snapshot, figure: "Figure", look: "Look") -> None:
    from workbench.reports.dataset_charts import draw_counts

    counts = {
        SIDE_NAMES[side]: box_counts(snapshot.side(side), len(snapshot.classes)) for side in Split
    }
    panels = {
        "Boxes": {side: [*each.sum(axis=0), 0] for side, each in counts.items()},
        "Photos": {
            side: [*(each > 0).sum(axis=0), (~each.any(axis=1)).sum()]
            for side, each in counts.items()
        },
    }
    draw_counts([*snapshot.classes, "(no boxes)"], panels, figure, look)


def _draw_shapes(snapshot: Snapshot, figure: "Figure", look: "Look") -> None:
    from workbench.reports.dataset_charts import draw_shapes

    draw_shapes(snapshot.photos, figure, look)
