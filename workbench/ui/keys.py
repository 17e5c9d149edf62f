"""The Label page's keys, and the list of all keys behind F1."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QFormLayout, QWidget

from workbench.domain.i18n import tr
from workbench.ui import dialogs
from workbench.ui.actions import Action
from workbench.ui.pages.registry import PAGES
from workbench.ui.widgets import column, label, row


@dataclass(frozen=True)
class Shortcut:
    id: str
    """That of its action on the Label page."""
    title: str
    keys: tuple[str, ...]
    repeats: bool = True
    """False where a held key would decide on a row of unseen photos or suggestions."""


@dataclass(frozen=True)
class Section:
    title: str
    shortcuts: tuple[Shortcut, ...] = ()
    others: tuple[tuple[str, str], ...] = ()
    """What is only listed here, and handled elsewhere: what it does, and how."""


_PHOTOS = Section(  # not translated: the names of keys
    tr("Photos"),
    (
        Shortcut("previous", tr("Previous photo"), ("A", "PgUp")),
        Shortcut("next", tr("Next photo"), ("D", "PgDown")),
        Shortcut("done", tr("Done, next"), ("Space",), repeats=False),
        Shortcut("reopen", tr("Reopen this photo"), ("Shift+Space",)),
    ),
    (
        (tr("Undo"), tr("Ctrl+Z")),
        (tr("Redo"), tr("Ctrl+Shift+Z or Ctrl+Y")),
        (tr("Change page"), tr("Ctrl+1 to Ctrl+{last}", last=len(PAGES))),
    ),
)
_BOXES = Section(  # not translated: the names of keys
    tr("Boxes"),
    (
        Shortcut("draw", tr("New box, also on top of others"), ("W", "R", "N")),
        Shortcut("draw_in_view", tr("New box, without the mouse"), ("B",)),
        Shortcut("find_class", tr("Find a class by typing"), ("/", "C")),
        Shortcut("unsure", tr("Unsure, or sure again"), ("U",)),
        Shortcut("delete", tr("Delete boxes"), ("Del", "Backspace")),
        Shortcut("select_next", tr("Select the next box"), ("E",)),
        Shortcut("select_all", tr("Select all"), ("Ctrl+A",)),
        Shortcut("select_none", tr("Select none, or give up a drag"), ("Esc",)),
        Shortcut("copy", tr("Copy"), ("Ctrl+C",)),
        Shortcut("paste", tr("Paste"), ("Ctrl+V",)),
        Shortcut("duplicate", tr("Duplicate"), ("Ctrl+D",)),
    ),
    (
        (tr("Pick a class, or give it to the selection"), tr("1 to 9, 0")),
        (tr("Nudge by one pixel, or by ten"), tr("Arrows, Shift+Arrows")),
        (tr("Resize by one pixel, or by ten"), tr("Alt+Arrows, also with Shift")),
    ),
)
_MODELS = Section(  # not translated: the names of keys
    tr("Help from models"),
    (
        Shortcut("accept", tr("Accept a suggestion"), ("Y",), repeats=False),
        Shortcut("accept_all", tr("Accept all that are shown"), ("Return", "Enter")),
        Shortcut("reject", tr("Reject a suggestion"), ("X",), repeats=False),
        Shortcut("reject_all", tr("Reject all that are shown"), ("Shift+X",)),
        Shortcut("click_to_box", tr("Click to box, on or off"), ("S",)),
        Shortcut("next_candidate", tr("Another box for the last click"), ("Q",)),
    ),
    ((tr("Add to an outline, or exclude"), tr("Shift+click, Ctrl+click")),),
)
_OUTLINES = Section(  # not translated: the names of keys
    tr("Outlines"),
    (
        Shortcut("accept_outlines", tr("Accept the photo's outlines"), ("V",), repeats=False),
        Shortcut("next_unseen", tr("Next photo with outlines to check"), ("G",)),
        Shortcut("brush", tr("Brush, on or off"), ("P",), repeats=False),
        Shortcut("eraser", tr("Eraser, on or off"), ("O",), repeats=False),
        Shortcut("smaller_brush", tr("Smaller brush"), (",", "[")),
        Shortcut("larger_brush", tr("Larger brush"), (".", "]")),
    ),
    (
        (tr("Size of the brush"), tr("Shift+wheel")),
        (tr("With the brush, select a box"), tr("Right click")),
    ),
)
_VIEW = Section(
    tr("View"),
    (
        Shortcut("zoom_in", tr("Zoom in"), ("+", "=")),
        Shortcut("zoom_out", tr("Zoom out"), ("-",)),
        Shortcut("fit", tr("Fit the photo"), ("F",)),
        Shortcut("zoom_to_selection", tr("Zoom to the selected boxes"), ("Z",)),
        Shortcut("hide_boxes", tr("Hide or show all boxes"), ("H",)),
    ),
)
_MOUSE = Section(
    tr("Mouse"),
    others=(
        (tr("Draw a box"), tr("Drag on the photo")),
        (tr("Move or resize"), tr("Drag a box or a handle")),
        (tr("Select several"), tr("Shift+click or Shift+drag")),
        (tr("Zoom at the pointer"), tr("Wheel")),
        (tr("Pan"), tr("Right or middle drag")),
    ),
)
LABEL_SHORTCUTS = tuple(
    each for section in (_PHOTOS, _BOXES, _MODELS, _OUTLINES, _VIEW) for each in section.shortcuts
)
DELETE_KEYS = next(each.keys for each in LABEL_SHORTCUTS if each.id == "delete")


def class_actions(pick: Callable[[int], object]) -> list[Action]:
    """The keys 1 to 9 and 0, which call `pick` with a position in the list of classes."""
    return [
        Action(
            tr("Class {number}", number=n + 1),
            (str((n + 1) % 10),),
            partial(pick, n),
            id=f"class.{n + 1}",
        )
        for n in range(10)
    ]


def show_keys(parent: QWidget) -> None:
    left = column(*map(_section_widget, (_BOXES, _MOUSE)), None)
    middle = column(*map(_section_widget, (_PHOTOS, _MODELS)), None)
    right = column(*map(_section_widget, (_OUTLINES, _VIEW)), None)
    dialogs.show(parent, tr("Keys and mouse"), row(left, middle, right), size=(1180, 560))


def _section_widget(section: Section) -> QWidget:
    holder = QWidget()
    lines = QFormLayout(holder)
    lines.setHorizontalSpacing(18)
    lines.setVerticalSpacing(4)
    lines.addRow(label(section.title, "heading"))
    listed = [(each.title, _key_names(each.keys)) for each in section.shortcuts]
    for title, keys in (*listed, *section.others):
        lines.addRow(label(title), label(keys, "strong"))
    return holder


def _key_names(keys: tuple[str, ...]) -> str:
    """As Qt names them on this system."""
    names = [QKeySequence(key).toString(QKeySequence.SequenceFormat.NativeText) for key in keys]
    return reduce(lambda first, second: tr("{key} or {other}", key=first, other=second), names)
