"""Click to box: a click on an object gives its box, and further clicks and a key correct it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from PySide6.QtCore import Qt, QTimer

from workbench.api.pretrained import SAM
from workbench.domain.boxes import Boxes, Floats, iou
from workbench.domain.photo import Status
from workbench.evaluation.suggestions import likeliest_first
from workbench.jobs import events
from workbench.jobs.job import Click, Prepare, Region
from workbench.project.assist.click_to_box import region_for, serve, taught_sizes
from workbench.project.labels.photos import Details
from workbench.ui.canvas.editor import Canvas
from workbench.ui.canvas.viewport import Point
from workbench.ui.pages.label.box_actions import BoxActions
from workbench.ui.pages.label.class_list import ClassList
from workbench.ui.pages.label.service import Service
from workbench.ui.pages.label.suggesting import Suggesting
from workbench.ui.tasks import Task
from workbench.ui.workspace import Workspace

_AHEAD = 2


@dataclass
class _Object:
    """What the clicks since the last plain one have said."""

    region: Region
    points: list[tuple[float, float, bool]]
    box: int | None = None
    outlines: Boxes = field(default_factory=Boxes.of)
    shown: int = 0


class ClickTool(Service):
    def __init__(
        self,
        workspace: Workspace,
        canvas: Canvas,
        edits: BoxActions,
        classes: ClassList,
        suggesting: Suggesting,
    ) -> None:
        super().__init__(workspace, "click to box", "Click to box (S)", (SAM,))
        self._canvas, self._edits, self._classes = canvas, edits, classes
        self._suggesting = suggesting
        self._coming: Sequence[Details] = ()
        self._asked: dict[int, _Object] = {}
        self._after_answers: Callable[[], None] | None = None
        self._number = 0
        self._object: _Object | None = None
        self._ready: set[tuple[str, tuple[int, ...]]] = set()
        self._at_rest = QTimer(self, singleShot=True, interval=250)
        self._at_rest.timeout.connect(self._prepare)
        canvas.view_changed.connect(self._at_rest.start)
        canvas.pointed.connect(self._click)

    @property
    def ready(self) -> bool:
        """Whether a click would be answered at once."""
        region = self._region() if self._canvas.pointing and self._coming else None
        return region is not None and (region.path.name, region.corners) in self._ready

    @property
    def waiting(self) -> bool:
        """Whether a click is still to be answered."""
        return bool(self._asked)

    @property
    def advice(self) -> str:
        if self._after_answers is not None:
            return "The photo will be done as soon as your last click has its box…"
        if self._asked and not self.ready:
            return "Looking at the photo…"
        if self._object is None:
            return "Click the middle of an object to box it. Dragging still draws."
        return "Q tries another box, Shift+click adds a part, and Ctrl+click excludes one."

    def follow(self, coming: Sequence[Details]) -> None:
        if not self._coming or self._coming[0].id != coming[0].id:
            self.let_go()
            self._at_rest.start()
        elif self._coming[0].status != coming[0].status == Status.DONE:
            self.let_go()
        self._coming = coming

    def when_answered(self, then: Callable[[], None]) -> None:
        """Call `then` once the clicks have their boxes, unless the user has moved on by then."""
        self._after_answers = then
        self.changed.emit()

    def let_go(self) -> None:
        """The photo is left or finished: no late answer, Q or Shift+click may change it."""
        if self._asked:
            self.workspace.said.emit("Your last click got no box, as its answer was not yet there.")
        self._object, self._asked, self._after_answers = None, {}, None

    def cycle(self) -> None:
        if self._object is not None and len(self._object.outlines):
            self._object.shown = (self._object.shown + 1) % len(self._object.outlines)
            self._place(self._object)

    def serve(self, task: Task) -> None:
        serve(task.supervisor, task.progress, task.told.emit)

    def hear(self, news: events.Event) -> None:
        match news:
            case events.Started():
                self._canvas.pointing = True
                self.say("")
                self._prepare()
            case events.Prepared(name, corners):
                self._ready.add((name, tuple(corners)))
            case events.Outlined(number, rows) if number in self._asked:
                thing = self._asked.pop(number)
                thing.outlines = likeliest_first(
                    Boxes.from_rows(rows),
                    self._middle(thing),
                    self._sizes(),
                    self._suggesting.seen,
                )
                thing.shown = 0
                self._place(thing)
                if not self._asked:
                    then, self._after_answers = self._after_answers, None
                    if then is not None and len(thing.outlines):
                        then()
        self.changed.emit()

    def forget(self) -> None:
        self.let_go()
        self._canvas.pointing, self._ready = False, set()

    def _click(self, point: Point, modifiers: Qt.KeyboardModifier) -> None:
        inside = all(
            0 <= at <= side for at, side in zip(point, self._canvas.view.photo, strict=True)
        )
        if self.bar.task is None or not inside:
            return
        excluding = bool(modifiers & Qt.KeyboardModifier.ControlModifier)
        if self._object is not None and modifiers:
            self._object.points.append((*point, not excluding))
        elif excluding:
            return
        else:
            self._object = _Object(self._region(), [(*point, True)])
        self._after_answers = None  # She is not finished after all.
        thing, sizes = self._object, self._sizes()
        usual = np.median(sizes, axis=0).tolist() if len(sizes) and len(thing.points) == 1 else ()
        self._number += 1
        self._asked[self._number] = thing
        self.bar.task.supervisor.ask(
            Click(self._number, thing.region, tuple(thing.points), tuple(usual))
        )
        self.changed.emit()

    def _place(self, thing: _Object) -> None:
        if self.workspace.photo != self._coming[0].id:
            return
        if not len(thing.outlines):
            self.workspace.said.emit("Nothing stands out there; drag to draw the box.")
            return
        corners = thing.outlines.xyxy[[thing.shown]]
        own = [box for box in self._canvas.boxes if not box.suggested]
        twin = next((box for box in own if iou(corners, np.array([box.corners]))[0, 0] > 0.7), None)
        if any(box.id == thing.box for box in own):
            self._edits.reshape({thing.box or 0: tuple(corners[0].tolist())})
        elif twin is not None:
            self._canvas.select([twin.id])
            self.workspace.said.emit("That has a box already. Q tries another.")
        else:
            self._canvas.select(())
            self._edits.draw(tuple(corners[0].tolist()), SAM.title)
            thing.box = next(iter(self._canvas.selection), None)

    def _prepare(self) -> None:
        if self._canvas.pointing and self._coming and self.bar.task is not None:
            regions = self._region(), *map(region_for, self._coming[1 : 1 + _AHEAD])
            self.bar.task.supervisor.ask(Prepare(regions))

    def _region(self) -> Region:
        return region_for(self._coming[0], self._canvas.view.seen)

    def _sizes(self) -> Floats:
        current = self._classes.current
        return taught_sizes(
            self.workspace.project, self._coming[0], current.id if current else None
        )

    def _middle(self, thing: _Object) -> Point:
        x, y = np.mean([point[:2] for point in thing.points if point[2]], axis=0).tolist()
        return x, y
