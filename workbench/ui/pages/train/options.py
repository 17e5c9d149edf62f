"""What an expert may want to decide. Whatever is left alone is chosen from the photos."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QFormLayout, QSpinBox, QWidget

from workbench.api import discovery
from workbench.api.detector import Switch
from workbench.domain.i18n import tr
from workbench.project.train.planning import Request
from workbench.project.train.runs import Run
from workbench.ui.widgets import LayoutItem, choice, column, label, panel, set_options

_AUTO = tr("Automatic")
_SIZES = (256, 320, 416, 512, 640, 768, 1024, 1280, 1536, 2048)
_NUMBER_TITLES = {
    "epochs": tr("Epochs"),
    "batch": tr("Batch"),
    "learning_rate": tr("Learning rate"),
    "weight_decay": tr("Weight decay"),
}


class Options(QWidget):
    turns_changed = Signal()
    """Other detectors would train, or by another rule."""

    def __init__(self) -> None:
        super().__init__()
        self.detectors: dict[str, QCheckBox] = {}
        self.switches: dict[str, dict[str, QComboBox]] = {}
        parts: list[LayoutItem] = [
            label(tr("Detectors"), "strong"),
            label(tr("With none ticked, they are chosen for you."), "muted"),
        ]
        for name, detector in discovery.detectors().loaded.items():
            self.detectors[name], form = QCheckBox(detector.title), QFormLayout()
            form.setContentsMargins(22, 0, 0, 0)
            self.switches[name] = {}
            for switch in detector.switches:
                values = [(_choice_title(switch, value), value) for value in switch.choices]
                box = self.switches[name][switch.name] = choice(
                    switch.title, options=[(_AUTO, None), *values]
                )
                box.setToolTip(switch.title)
                form.addRow(label(switch.label or switch.name.replace("_", " ").capitalize()), box)
            switch_panel = panel(form)
            switch_panel.hide()
            self.detectors[name].toggled.connect(switch_panel.setVisible)
            parts += [self.detectors[name], switch_panel]
        self.published = QCheckBox(tr("As published: the paper's network and recipe"))
        self.earlier = choice(tr("Start from"))
        self.teacher = choice(tr("Teacher"))
        self.teacher.setToolTip(tr("Its finds on the unlabelled photos are learned from too."))
        self.size_choice = choice(
            tr("Size"), options=[(_AUTO, None), *((tr("{size} pixels", size=n), n) for n in _SIZES)]
        )
        self.numbers: dict[str, QSpinBox | QDoubleSpinBox] = {
            "epochs": QSpinBox(maximum=100_000),
            "batch": QSpinBox(maximum=256),
            "learning_rate": QDoubleSpinBox(maximum=1, decimals=5, singleStep=0.0005),
            "weight_decay": QDoubleSpinBox(maximum=1, decimals=4, singleStep=0.01),
        }
        self.seed = QSpinBox(maximum=999_999)
        form = QFormLayout()
        form.addRow(tr("Start from"), self.earlier)
        form.addRow(tr("Teacher"), self.teacher)
        form.addRow(tr("Size"), self.size_choice)
        for name, number in self.numbers.items():
            number.setSpecialValueText(_AUTO)
            form.addRow(_NUMBER_TITLES[name], number)
        form.addRow(tr("Seed"), self.seed)
        for changed in (
            *(box.toggled for box in (*self.detectors.values(), self.published)),
            self.numbers["epochs"].valueChanged,
            self.earlier.currentIndexChanged,
        ):
            changed.connect(self.turns_changed)
        self.setLayout(
            column(*parts, self.published, label(tr("Recipe"), "strong"), form, None, spacing=6)
        )

    def offer_runs(self, usable: Sequence[Run]) -> None:
        named = [(run.name, run.id) for run in usable]
        set_options(self.earlier, [(tr("The best pretrained weights"), None), *named])
        set_options(self.teacher, [(tr("No teacher"), None), *named])

    @property
    def by_epochs(self) -> bool:
        return self.published.isChecked() or bool(self.numbers["epochs"].value())

    def request(self, minutes: float) -> Request:
        ticked = tuple(name for name, box in self.detectors.items() if box.isChecked())
        settings = {name: number.value() for name, number in self.numbers.items()}
        settings |= {"size": self.size_choice.currentData(), "seed": self.seed.value()}
        switches = {
            detector: {
                name: box.currentData()
                for name, box in self.switches[detector].items()
                if box.currentIndex()
            }
            for detector in ticked
        }
        return Request(
            detectors=ticked,
            minutes=None if self.by_epochs else minutes,
            as_published=self.published.isChecked(),
            settings={name: value for name, value in settings.items() if value},
            own_switches=switches,
            earlier=self.earlier.currentData(),
            teacher=self.teacher.currentData(),
        )


def _choice_title(switch: Switch, value: bool | int | str) -> str:
    if isinstance(value, bool):
        return tr("On") if value else tr("Off")
    return switch.choice_titles.get(str(value), str(value))
