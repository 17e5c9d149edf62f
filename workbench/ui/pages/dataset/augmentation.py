"""The user's own photos as training will see them, following the sliders."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import NamedTuple

from PIL import Image
from PySide6.QtCore import QTimer
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QFormLayout, QSpinBox, QWidget

from workbench.dataset.loader import load_batches
from workbench.dataset.photo_cache import PhotoCache
from workbench.domain.i18n import tr
from workbench.domain.photo import Split
from workbench.domain.recipe import Augmentation, Recipe
from workbench.domain.snapshot import Snapshot
from workbench.imaging.marking import mark
from workbench.project.exchange import label_export
from workbench.project.train import augmentation_settings, planning
from workbench.ui import dialogs
from workbench.ui.contact_sheet import ContactSheet
from workbench.ui.image_cache import to_qt
from workbench.ui.tasks import TaskBar
from workbench.ui.widgets import Scroller, button, card, choice, column, label, panel, row, slider
from workbench.ui.workspace import Workspace

_SAMPLES = 12
_CACHE_BYTES = 150_000_000


class _Slider(NamedTuple):
    title: str
    maximum: float
    step: float


_SLIDERS = {
    "flip": _Slider(tr("Mirror"), maximum=0.5, step=0.01),
    "flip_vertical": _Slider(tr("Upside down"), maximum=0.5, step=0.01),
    "rotation": _Slider(tr("Rotation"), maximum=45, step=1),
    "scale": _Slider(tr("Zoom"), maximum=1, step=0.01),
    "shear": _Slider(tr("Slant"), maximum=20, step=1),
    "crop": _Slider(tr("Crop"), maximum=0.4, step=0.01),
    "pad": _Slider(tr("Border"), maximum=0.5, step=0.01),
    "blur": _Slider(tr("Blur"), maximum=1, step=0.01),
    "noise": _Slider(tr("Noise"), maximum=1, step=0.01),
    "hue": _Slider(tr("Hue"), maximum=0.2, step=0.01),
    "saturation": _Slider(tr("Saturation"), maximum=1, step=0.01),
    "brightness": _Slider(tr("Brightness"), maximum=0.8, step=0.01),
    "mosaic": _Slider(tr("Four in one"), maximum=1, step=0.01),
    "mixup": _Slider(tr("Blend two"), maximum=1, step=0.01),
    "multi_scale": _Slider(tr("Picture size"), maximum=0.5, step=0.01),
}


class AugmentationView(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._snapshot = Snapshot((), ())
        self._recipe = Recipe("")
        self._cache = PhotoCache(self._recipe.size, _CACHE_BYTES)
        presets = augmentation_settings.presets(self._recipe.augmentation)
        self._presets = {each.id: each.augmentation for each in presets}
        self._stale = False
        self.preset = choice(
            tr("Preset"), self._apply_preset, [(each.title, each.id) for each in presets]
        )
        self.preset.setPlaceholderText(tr("Your own"))
        self.sliders, self._values, form = {}, {}, QFormLayout()
        form.setVerticalSpacing(5)
        for name, (title, maximum, step) in _SLIDERS.items():
            self.sliders[name] = slider(title, 0, round(maximum / step), self._read_sliders)
            self._values[name] = label(style="muted")
            self._values[name].setFixedWidth(38)
            form.addRow(title, row((self.sliders[name], 1), self._values[name]))
        self.sheet = ContactSheet(tr("Augmented photos"))
        self.bar, self._drawing = TaskBar(ask_before_closing=True), TaskBar()
        self._drawing.ended.connect(self._redraw_if_stale)
        self._saving = QTimer(self, singleShot=True, interval=250)
        self._saving.timeout.connect(self._save)
        controls = card(
            self.preset,
            (Scroller(panel(form)), 1),
            button(tr("Write out as files…"), self._write_files),
            width=300,
        )
        about = label(
            tr(
                "Each time a training photo is used it is varied like this. Grey boxes are ignored."
            ),
            "muted",
        )
        top = row((about, 1), (self._drawing, 1), button(tr("Shuffle"), self._shuffle))
        self.setLayout(row(controls, (column(top, self.bar, (self.sheet, 1)), 1)))

    def fill(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        default = replace(planning.default_recipe(snapshot), batch=1, seed=self._recipe.seed)
        presets = augmentation_settings.presets(default.augmentation)
        self._presets = {each.id: each.augmentation for each in presets}
        if default.size != self._recipe.size:
            self._cache = PhotoCache(default.size, _CACHE_BYTES)
        self._recipe = augmentation_settings.apply_to_recipe(
            self._workspace.project, snapshot, default
        )
        self._show(self._recipe.augmentation)

    def hideEvent(self, event: object) -> None:
        if self._saving.isActive():
            self._save()

    def _apply_preset(self) -> None:
        self._show(self._presets[self.preset.currentData()])
        self._save()

    def _read_sliders(self) -> None:
        values = {
            name: round(s.value() * _SLIDERS[name].step, 2) for name, s in self.sliders.items()
        }
        self._show(Augmentation(**values))
        self._saving.start()

    def _show(self, settings: Augmentation) -> None:
        self._recipe = replace(self._recipe, augmentation=settings)
        for name, value in asdict(settings).items():
            step = _SLIDERS[name].step
            self.sliders[name].blockSignals(True)
            self.sliders[name].setValue(round(value / step))
            self.sliders[name].blockSignals(False)
            self._values[name].setText(f"{value:.0f}°" if step == 1 else f"{value:.0%}")
        presets = list(self._presets.values())
        self.preset.setCurrentIndex(presets.index(settings) if settings in presets else -1)
        self._redraw()

    def _save(self) -> None:
        self._saving.stop()
        settings = self._recipe.augmentation  # The default is not stored, as it follows the photos.
        self._workspace.save_setting(
            "augmentation", None if settings == self._presets["default"] else asdict(settings)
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
                tr("Reading photos"),
                lambda _: self._draw_samples(snapshot, recipe, colours),
                self.sheet.show_images,
            )

    def _redraw_if_stale(self) -> None:
        if self._stale:
            self._redraw()

    def _draw_samples(
        self, snapshot: Snapshot, recipe: Recipe, colours: Sequence[str]
    ) -> list[QImage]:
        batches = load_batches(snapshot.split(Split.TRAIN), recipe, self._cache, steps=_SAMPLES)
        return [
            to_qt(mark(Image.fromarray(sample.pixels), sample.boxes, colours))
            for (sample,) in batches
        ]

    def _write_files(self) -> None:
        self._save()
        project = self._workspace.project
        formats = choice(
            tr("Format"), options=[(f.title, n) for n, f in label_export.formats().loaded.items()]
        )
        rounds = QSpinBox(minimum=1, maximum=20, value=4)
        fields = QFormLayout()
        fields.addRow(tr("Format"), formats)
        fields.addRow(tr("Times as many training photos"), rounds)
        about = label(
            tr(
                "For other tools. Training here needs no such files, as it varies photos as "
                "it goes."
            ),
            wrap=True,
        )
        if not dialogs.form(self.window(), tr("Write out"), tr("Choose where…"), about, fields):
            return
        format, times = formats.currentData(), rounds.value()
        if parent := dialogs.folder(self, tr("Where to put the new folder")):
            out = label_export.prepare_folder(parent / f"{project.folder.name} augmented")
            self.bar.start(
                tr("Augmenting"),
                lambda task: (
                    augmentation_settings.write_out(
                        project, out, format, times, task.progress
                    ).summary
                ),
                self._workspace.status_message.emit,
            )
