"""The user's own photos as training will see them, following the sliders."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from PIL import Image
from PySide6.QtCore import QTimer
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QFormLayout, QSpinBox, QWidget

from workbench.dataset.loader import load_batches
from workbench.dataset.photo_cache import PhotoCache
from workbench.domain.photo import Split
from workbench.domain.recipe import Augmentation, Recipe
from workbench.domain.snapshot import Snapshot
from workbench.imaging.marking import mark
from workbench.project.exchange import label_export
from workbench.project.train import augmentation_settings, planning
from workbench.ui import dialogs
from workbench.ui.pictures import to_qt
from workbench.ui.sheet import Sheet
from workbench.ui.tasks import TaskBar
from workbench.ui.widgets import Scroller, button, card, choice, column, label, panel, row, slider
from workbench.ui.workspace import Workspace

_TILES = 12
_CACHE_BYTES = 150_000_000
# Each setting's name, its largest value, and what a step of the slider is worth.
_SLIDERS = {
    "flip": ("Mirror", 0.5, 0.01),
    "flip_vertical": ("Upside down", 0.5, 0.01),
    "rotation": ("Rotation", 45, 1),
    "scale": ("Zoom", 1, 0.01),
    "shear": ("Slant", 20, 1),
    "crop": ("Crop", 0.4, 0.01),
    "pad": ("Border", 0.5, 0.01),
    "blur": ("Blur", 1, 0.01),
    "noise": ("Noise", 1, 0.01),
    "hue": ("Hue", 0.2, 0.01),
    "saturation": ("Saturation", 1, 0.01),
    "brightness": ("Brightness", 0.8, 0.01),
    "mosaic": ("Four in one", 1, 0.01),
    "mixup": ("Blend two", 1, 0.01),
    "multi_scale": ("Picture size", 0.5, 0.01),
}


class AugmentationView(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._snapshot = Snapshot((), ())
        self._recipe = Recipe("")
        self._cache = PhotoCache(self._recipe.size, _CACHE_BYTES)
        self._presets = augmentation_settings.presets(self._recipe.augmentation)
        self._stale = False
        self.preset = choice("Preset", self._take_preset, [(name, name) for name in self._presets])
        self.preset.setPlaceholderText("Your own")
        self.sliders, self._values, lines = {}, {}, QFormLayout()
        lines.setVerticalSpacing(5)
        for name, (title, most, step) in _SLIDERS.items():
            self.sliders[name] = slider(title, 0, round(most / step), self._follow)
            self._values[name] = label(style="muted")
            self._values[name].setFixedWidth(38)
            lines.addRow(title, row((self.sliders[name], 1), self._values[name]))
        self.sheet = Sheet("Augmented photos")
        self.bar, self._drawing = TaskBar(precious=True), TaskBar()
        self._drawing.ended.connect(self._catch_up)
        self._saving = QTimer(self, singleShot=True, interval=250)
        self._saving.timeout.connect(self._save)
        side = card(
            self.preset,
            (Scroller(panel(lines)), 1),
            button("Write out as files…", self._write),
            width=300,
        )
        about = label(
            "Each time a training photo is used it is varied like this. Grey boxes are ignored.",
            "muted",
        )
        top = row((about, 1), (self._drawing, 1), button("Shuffle", self._shuffle))
        self.setLayout(row(side, (column(top, self.bar, (self.sheet, 1)), 1)))

    def fill(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        usual = replace(planning.default_recipe(snapshot), batch=1, seed=self._recipe.seed)
        self._presets = augmentation_settings.presets(usual.augmentation)
        if usual.size != self._recipe.size:
            self._cache = PhotoCache(usual.size, _CACHE_BYTES)
        self._recipe = augmentation_settings.applied(self._workspace.project, snapshot, usual)
        self._show(self._recipe.augmentation)

    def hideEvent(self, event: object) -> None:
        if self._saving.isActive():
            self._save()

    def _take_preset(self) -> None:
        self._show(self._presets[self.preset.currentData()])
        self._save()

    def _follow(self) -> None:
        values = {name: round(s.value() * _SLIDERS[name][2], 2) for name, s in self.sliders.items()}
        self._show(Augmentation(**values))
        self._saving.start()

    def _show(self, settings: Augmentation) -> None:
        self._recipe = replace(self._recipe, augmentation=settings)
        for name, value in asdict(settings).items():
            step = _SLIDERS[name][2]
            self.sliders[name].blockSignals(True)
            self.sliders[name].setValue(round(value / step))
            self.sliders[name].blockSignals(False)
            self._values[name].setText(f"{value:.0f}°" if step == 1 else f"{value:.0%}")
        known = list(self._presets.values())
        self.preset.setCurrentIndex(known.index(settings) if settings in known else -1)
        self._redraw()

    def _save(self) -> None:
        self._saving.stop()
        settings = self._recipe.augmentation  # The default is not stored, as it follows the photos.
        self._workspace.choose(
            "augmentation", None if settings == self._presets["Default"] else asdict(settings)
        )

    def _shuffle(self) -> None:
        self._recipe = replace(self._recipe, seed=self._recipe.seed + 1)
        self._redraw()

    def _redraw(self) -> None:
        """One drawing at a time: a moving slider sees every result, and the last is up to date."""
        self._stale = self._drawing.busy
        colours = [each.colour for each in self._workspace.classes]
        snapshot, recipe = self._snapshot, self._recipe
        if snapshot.split(Split.TRAIN) and len(colours) == len(snapshot.classes):
            self._drawing.start(
                "Reading photos",
                lambda _: self._tiles(snapshot, recipe, colours),
                self.sheet.show_pictures,
            )

    def _catch_up(self) -> None:
        if self._stale:
            self._redraw()

    def _tiles(self, snapshot: Snapshot, recipe: Recipe, colours: Sequence[str]) -> list[QImage]:
        batches = load_batches(snapshot.split(Split.TRAIN), recipe, self._cache, steps=_TILES)
        return [to_qt(mark(Image.fromarray(one.pixels), one.boxes, colours)) for (one,) in batches]

    def _write(self) -> None:
        self._save()
        project = self._workspace.project
        formats = choice(
            "Format", options=[(f.title, n) for n, f in label_export.formats().loaded.items()]
        )
        rounds = QSpinBox(minimum=1, maximum=20, value=4, suffix=" times as many training photos")
        about = label(
            "For other tools. Training here needs no such files, as it varies photos as it goes.",
            wrap=True,
        )
        if not dialogs.form(self.window(), "Write out", "Choose where…", about, formats, rounds):
            return
        format, times = formats.currentData(), rounds.value()
        if parent := dialogs.folder(self, "Where to put the new folder"):
            out = label_export.unused_folder(parent / f"{project.folder.name} augmented")
            self.bar.start(
                "Augmenting",
                lambda task: (
                    augmentation_settings.write_out(
                        project, out, format, times, task.progress
                    ).summary
                ),
                self._workspace.said.emit,
            )
