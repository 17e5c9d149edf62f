"""One surveyed photo, whose boxes a person can mend. It saves nothing itself."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Signal
from PySide6.QtGui import QImage, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QWidget

from workbench.agronomy.organs import same_organ
from workbench.domain.boxes import Boxes
from workbench.domain.classes import ClassKind, ClassRole
from workbench.domain.i18n import tr
from workbench.domain.outline import Corners
from workbench.imaging.decode import open_photo, upright
from workbench.inference.predictor import PhotoDetections, shown_boxes
from workbench.project.labels.boxes import Box, as_arrays
from workbench.project.labels.classes import Class
from workbench.ui.actions import Action, install
from workbench.ui.canvas.editor import Canvas
from workbench.ui.canvas.viewport import Viewport
from workbench.ui.image_cache import ImageCache, to_qt
from workbench.ui.keys import LABEL_SHORTCUTS, class_actions
from workbench.ui.widgets import choice, column, label, row, set_options, swatch

_EDGE = 2560


class Judge(QWidget):
    edited = Signal()
    image_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.canvas, self.title = Canvas(), label(style="strong")
        self.title.setMinimumWidth(1)
        self.class_choice = choice(
            tr("Class"), lambda: self._pick(self.class_choice.currentIndex())
        )
        self._photo: PhotoDetections | None = None
        self._classes: list[Class] = []
        self._earlier: list[Sequence[Box]] = []
        self._ids = count(1)
        self._images = ImageCache(self, _load, megabytes=96, threads=1)
        self._images.ready.connect(self._show_image)
        self.canvas.drawn.connect(self._add)
        self.canvas.reshaped.connect(self._reshape)
        self.canvas.installEventFilter(self)
        self.setFocusProxy(self.canvas)
        canvas = self.canvas
        handlers = {
            "draw": canvas.arm,
            "delete": lambda: self._edit([b for b in canvas.boxes if b.id not in canvas.selection]),
            "select_all": lambda: canvas.select(box.id for box in canvas.boxes),
            "select_none": canvas.release,
            "zoom_in": lambda: canvas.zoom(1.25),
            "zoom_out": lambda: canvas.zoom(0.8),
            "fit": canvas.fit,
            "hide_boxes": lambda: canvas.hide_boxes(not canvas.boxes_hidden),
        }
        own = (each for each in LABEL_SHORTCUTS if each.id in handlers)
        actions = [Action(e.title, e.keys[:2], handlers[e.id], id=f"judge.{e.id}") for e in own]
        install(self, [*actions, *class_actions(self._pick)])
        hint = label(tr("Drag to add a box. Click one, then Del, or a class's number."), "muted")
        top = row((self.title, 1), hint, self.class_choice)
        self.setLayout(column(top, (self.canvas, 1)))

    @property
    def boxes(self) -> Boxes:
        return as_arrays(self.canvas.boxes)

    def show_photo(
        self, photo: PhotoDetections, colours: Sequence[str], upcoming: Sequence[Path] = ()
    ) -> None:
        self._photo, self._earlier = photo, []
        named = enumerate(zip(photo.card.classes, colours, strict=True))
        self._classes = [Class(n, name, colour) for n, (name, colour) in named]
        set_options(self.class_choice, [(f"{c.id + 1}  {c.name}", c.id) for c in self._classes])
        for each in self._classes:
            self.class_choice.setItemIcon(each.id, swatch(each.colour))
        shown = shown_boxes(photo.boxes, photo.severity)
        pairs = zip(shown.xyxy.tolist(), shown.classes.tolist(), strict=True)
        boxes = [Box(tuple(corners), index, id=next(self._ids)) for corners, index in pairs]
        self.canvas.release()
        self.canvas.hide_boxes(False)
        self.canvas.set_boxes(boxes, self._classes)
        self.canvas.draw_colour = colours[self.class_choice.currentIndex()]
        self.canvas.set_image(None)
        self.title.setText(photo.photo.name)
        self._images.forget_failures()
        self._images.want([photo.path, *upcoming])
        self._show_image()

    def without_findings(self) -> Boxes:
        """A diseased organ becomes a healthy one, where the model knows such a class."""
        roles = self._photo.card.survey_roles if self._photo else ()
        return self.boxes.renumbered([_when_sound(n, roles) for n in range(len(roles))])

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Undo is for these boxes here, and must not reach the project's labels unseen."""
        if isinstance(event, QKeyEvent) and event.matches(QKeySequence.StandardKey.Undo):
            event.accept()
            if event.type() == QEvent.Type.KeyPress and self._earlier:
                self.canvas.set_boxes(self._earlier.pop(), self._classes)
                self.edited.emit()
            return True
        return False

    def _show_image(self) -> None:
        if self._photo and self.canvas.image is None:
            if image := self._images.get(self._photo.path):
                width = self._photo.width
                size = width, round(width * image.height() / image.width())
                self.canvas.set_view(Viewport(photo=size))
                self.canvas.set_image(image)
            self.image_changed.emit()

    def _edit(self, boxes: Sequence[Box]) -> None:
        if boxes != self.canvas.boxes:
            self._earlier.append(self.canvas.boxes)
            self.canvas.set_boxes(boxes, self._classes)
            self.edited.emit()

    def _add(self, corners: Corners) -> None:
        box = Box(corners, self.class_choice.currentIndex(), id=next(self._ids))
        self._edit([*self.canvas.boxes, box])
        self.canvas.select([box.id])

    def _reshape(self, corners: Mapping[int, Corners]) -> None:
        self._edit([box.moved_to(corners.get(box.id, box.corners)) for box in self.canvas.boxes])

    def _pick(self, index: int) -> None:
        if index < len(self._classes):
            self.class_choice.setCurrentIndex(index)
            self.canvas.draw_colour, chosen = self._classes[index].colour, self.canvas.selection
            self._edit(
                [replace(b, class_id=index) if b.id in chosen else b for b in self.canvas.boxes]
            )
            self.canvas.setFocus()


def _when_sound(index: int, roles: Sequence[ClassRole]) -> int:
    """The class that a box of this one then has, or -1."""
    if roles[index].kind in (ClassKind.HEALTHY, ClassKind.ORGAN):
        return index
    sound = (
        n
        for n, role in enumerate(roles)
        if role.kind in (ClassKind.HEALTHY, ClassKind.ORGAN) and same_organ(role, roles[index])
    )
    return next(sound, -1) if roles[index].kind == ClassKind.DISEASED else -1


def _load(path: Path) -> QImage:
    with open_photo(path) as image:
        return to_qt(upright(image, _EDGE))
