"""Click to box: a click on an object gives its box, and further clicks mend it or any other."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from PySide6.QtCore import Qt, QTimer

from workbench.api.pretrained import SAM
from workbench.domain.boxes import Boxes, Floats, iou
from workbench.domain.i18n import tr
from workbench.domain.outline import Outline
from workbench.domain.photo import Status
from workbench.evaluation.suggestions import rank_outlines
from workbench.imaging.mending import mended, rank_patches
from workbench.jobs import events
from workbench.jobs.job import Click, Prepare, Region
from workbench.project.assist.click_to_box import recent_box_sizes, region_for, serve
from workbench.project.assist.suggestions import CLICK_TO_BOX
from workbench.project.labels.boxes import Box
from workbench.project.labels.photos import Details
from workbench.ui.canvas.brush import BrushCanvas
from workbench.ui.canvas.viewport import Point
from workbench.ui.pages.label.box_actions import BoxActions
from workbench.ui.pages.label.class_list import ClassList
from workbench.ui.pages.label.outline_tools import OutlineTools
from workbench.ui.pages.label.service import Service
from workbench.ui.pages.label.suggesting import Suggesting
from workbench.ui.tasks import Task
from workbench.ui.workspace import Workspace

_SETTING = "click to box"  # not translated
_AHEAD = 2
"""How many of the next photos are encoded before they are due."""


@dataclass
class _Prompt:
    """SAM's prompt for one object: the clicks since the last plain one, and its answer."""

    region: Region
    points: list[tuple[float, float, bool]]
    box: int | None = None
    candidates: Boxes = field(default_factory=Boxes.of)
    shown: int = 0
    mends: bool = False
    """The candidates are patches for the outline that `box` already has."""
    erases: bool = False
    before: Outline | None = None


class ClickTool(Service):
    def __init__(
        self,
        workspace: Workspace,
        canvas: BrushCanvas,
        edits: BoxActions,
        classes: ClassList,
        suggesting: Suggesting,
        outline_tools: OutlineTools,
    ) -> None:
        super().__init__(workspace, _SETTING, tr("Click to box (S)"), (SAM,))
        self._canvas, self._edits, self._classes = canvas, edits, classes
        self._suggesting, self._outline_tools = suggesting, outline_tools
        self._upcoming: Sequence[Details] = ()
        self._pending: dict[int, _Prompt] = {}
        self._after_answers: Callable[[], None] | None = None
        self._number = 0
        self._prompt: _Prompt | None = None
        self._ready: set[tuple[str, tuple[int, ...]]] = set()
        self._prepare_timer = QTimer(self, singleShot=True, interval=250)
        self._prepare_timer.timeout.connect(self._prepare)
        canvas.view_changed.connect(self._prepare_timer.start)
        canvas.clicked_at.connect(self._click)
        canvas.stroked.connect(self._forget_prompt)

    @property
    def ready(self) -> bool:
        """Whether a click would be answered at once."""
        region = self._region() if self._canvas.click_to_box and self._upcoming else None
        return region is not None and (region.path.name, region.corners) in self._ready

    @property
    def waiting(self) -> bool:
        """Whether a click is still to be answered."""
        return bool(self._pending)

    @property
    def advice(self) -> str:
        if self._after_answers is not None:
            return tr("The photo will be done as soon as your last click has its box…")
        if self._pending and not self.ready:
            return tr("Looking at the photo…")
        if self._prompt is None and self._box_to_mend() is not None:
            return tr("Shift+click adds a part to its outline, and Ctrl+click excludes one.")
        if self._prompt is None:
            return tr("Click the middle of an object to box it. Dragging still draws.")
        return tr("Q tries another box, Shift+click adds a part, and Ctrl+click excludes one.")

    def follow(self, upcoming: Sequence[Details]) -> None:
        if not self._upcoming or self._upcoming[0].id != upcoming[0].id:
            self.reset()
            self._prepare_timer.start()
        elif upcoming[0].status == Status.DONE and self._upcoming[0].status != Status.DONE:
            self.reset()
        self._upcoming = upcoming

    def when_answered(self, then: Callable[[], None]) -> None:
        """Call `then` once the clicks have their boxes, unless the user has moved on by then."""
        self._after_answers = then
        self.changed.emit()

    def reset(self) -> None:
        """The photo is left or finished: no late answer, Q or Shift+click may change it."""
        if self._pending:
            self.workspace.status_message.emit(
                tr("Your last click got no box, as its answer was not yet there.")
            )
        self._prompt, self._pending, self._after_answers = None, {}, None

    def cycle(self) -> None:
        if self._prompt is not None and len(self._prompt.candidates):
            self._prompt.shown = (self._prompt.shown + 1) % len(self._prompt.candidates)
            self._place(self._prompt)

    def serve(self, task: Task) -> None:
        serve(task.supervisor, task.progress, task.message_sent.emit)

    def handle(self, event: events.Event) -> None:
        match event:
            case events.Started():
                self._canvas.click_to_box = True
                self.show_status("")
                self._prepare()
            case events.Prepared(name, corners):
                self._ready.add((name, tuple(corners)))
            case events.Outlined(number, candidates) if number in self._pending:
                prompt = self._pending.pop(number)
                prompt.candidates, prompt.shown = self._ranked(prompt, candidates), 0
                self._place(prompt)
                if not self._pending:
                    then, self._after_answers = self._after_answers, None
                    if then is not None and len(prompt.candidates):
                        then()
        self.changed.emit()

    def clear(self) -> None:
        self.reset()
        self._canvas.click_to_box, self._ready = False, set()

    def _click(self, point: Point, modifiers: Qt.KeyboardModifier) -> None:
        inside = all(
            0 <= at <= length for at, length in zip(point, self._canvas.view.photo, strict=True)
        )
        if self.bar.task is None or not inside:
            return
        excluding = bool(modifiers & Qt.KeyboardModifier.ControlModifier)
        if modifiers and (box := self._box_to_mend()) is not None:
            self._prompt = _Prompt(
                self._region(), [(*point, True)], box.id, mends=True, erases=excluding
            )
        elif self._prompt is not None and modifiers and not self._prompt.mends:
            self._prompt.points.append((*point, not excluding))
        elif excluding:
            return
        else:
            self._prompt = _Prompt(self._region(), [(*point, True)])
        self._after_answers = None  # She is not finished after all.
        prompt, sizes = self._prompt, self._sizes()
        is_new = len(prompt.points) == 1 and not prompt.mends
        usual_size = np.median(sizes, axis=0).tolist() if len(sizes) and is_new else ()
        self._number += 1
        self._pending[self._number] = prompt
        self.bar.task.supervisor.send(
            Click(self._number, prompt.region, tuple(prompt.points), tuple(usual_size))
        )
        self.changed.emit()

    def _forget_prompt(self) -> None:
        """Q and further clicks would take the brush's work away again."""
        self._prompt = None

    def _box_to_mend(self) -> Box | None:
        """The selected box, if it has an outline that the latest clicks are not still making."""
        box, prompt = self._canvas.in_hand, self._prompt
        if box is None or box.outline is None:
            return None
        if prompt is None or prompt.mends:
            return box
        is_pending = any(each is prompt for each in self._pending.values())
        return None if is_pending or prompt.box == box.id else box

    def _box_of(self, prompt: _Prompt) -> Box | None:
        return next((box for box in self._canvas.boxes if box.id == prompt.box), None)

    def _ranked(self, prompt: _Prompt, candidates: Boxes) -> Boxes:
        if not prompt.mends:
            detections = self._suggesting.detections
            return rank_outlines(candidates, self._centre(prompt), self._sizes(), detections)
        box = self._box_of(prompt)
        prompt.before = box.outline if box else None
        if prompt.before is None:
            return Boxes.of()
        patches = [each for each in candidates.each_outline if each]
        scores = candidates.scores.tolist()
        order = rank_patches(prompt.before, patches, scores, erase=prompt.erases)
        return candidates[np.array(order, int)]

    def _place_patch(self, prompt: _Prompt) -> None:
        patch = prompt.candidates.each_outline[prompt.shown] if len(prompt.candidates) else None
        if (box := self._box_of(prompt)) is None or patch is None:
            self.workspace.status_message.emit(
                tr("Nothing stands out there; use the brush or the eraser.")
            )
        else:
            self._outline_tools.mend(box, mended(prompt.before, patch, erase=prompt.erases))

    def _place(self, prompt: _Prompt) -> None:
        if self.workspace.photo != self._upcoming[0].id:
            return
        if prompt.mends:
            self._place_patch(prompt)
            return
        if not len(prompt.candidates):
            self.workspace.status_message.emit(
                tr("Nothing stands out there; drag to draw the box.")
            )
            return
        corners = prompt.candidates.xyxy[[prompt.shown]]
        outline = prompt.candidates.each_outline[prompt.shown]
        own = [box for box in self._canvas.boxes if not box.suggested]
        duplicate = next(
            (box for box in own if iou(corners, np.array([box.corners]))[0, 0] > 0.7), None
        )
        if placed := self._box_of(prompt):
            self._edits.replace_shape(placed, tuple(corners[0].tolist()), outline)
        elif duplicate is not None:
            self._canvas.select([duplicate.id])
            self.workspace.status_message.emit(tr("That has a box already. Q tries another."))
        else:
            self._canvas.select(())
            self._edits.draw(tuple(corners[0].tolist()), model=CLICK_TO_BOX, outline=outline)
            prompt.box = next(iter(self._canvas.selection), None)

    def _prepare(self) -> None:
        if self._canvas.click_to_box and self._upcoming and self.bar.task is not None:
            regions = self._region(), *map(region_for, self._upcoming[1 : 1 + _AHEAD])
            self.bar.task.supervisor.send(Prepare(regions))

    def _region(self) -> Region:
        return region_for(self._upcoming[0], self._canvas.view.visible)

    def _sizes(self) -> Floats:
        current = self._classes.current
        return recent_box_sizes(
            self.workspace.project, self._upcoming[0], current.id if current else None
        )

    def _centre(self, prompt: _Prompt) -> Point:
        x, y = np.mean([point[:2] for point in prompt.points if point[2]], axis=0).tolist()
        return x, y
