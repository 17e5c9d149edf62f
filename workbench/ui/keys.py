"""The Label page's keys, and the list of all keys behind F1."""

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QFormLayout, QWidget

from workbench.ui import dialogs
from workbench.ui.widgets import column, label, row

LABEL_KEYS = {
    "Photos": {
        "Previous photo": ("A", "PgUp"),
        "Next photo": ("D", "PgDown"),
        "Done, next": ("Space",),
        "Reopen this photo": ("Shift+Space",),
    },
    "Boxes": {
        "New box, also on top of others": ("W", "R", "N"),
        "New box, without the mouse": ("B",),
        "Find a class by typing": ("/", "C"),
        "Unsure, or sure again": ("U",),
        "Delete boxes": ("Del", "Backspace"),
        "Select the next box": ("E",),
        "Select all": ("Ctrl+A",),
        "Select none, or give up a drag": ("Esc",),
        "Copy": ("Ctrl+C",),
        "Paste": ("Ctrl+V",),
        "Duplicate": ("Ctrl+D",),
    },
    "Help from models": {
        "Accept a suggestion": ("Y",),
        "Accept all that are shown": ("Return", "Enter"),
        "Reject a suggestion": ("X",),
        "Reject all that are shown": ("Shift+X",),
        "Click to box, on or off": ("S",),
        "Another box for the last click": ("Q",),
    },
    "View": {
        "Zoom in": ("+", "="),
        "Zoom out": ("-",),
        "Fit the photo": ("F",),
        "Zoom to the selected boxes": ("Z",),
        "Hide or show all boxes": ("H",),
    },
}
_OTHERS = {
    "Photos": {
        "Undo": "Ctrl+Z",
        "Redo": "Ctrl+Shift+Z or Ctrl+Y",
        "Change page": "Ctrl+1 to Ctrl+6",
    },
    "Boxes": {
        "Pick a class, or give it to the selection": "1 to 9, 0",
        "Nudge by one pixel, or by ten": "Arrows, Shift+Arrows",
        "Resize by one pixel, or by ten": "Alt+Arrows, also with Shift",
    },
    "Help from models": {"Add to a clicked box, or exclude": "Shift+click, Ctrl+click"},
    "Mouse": {
        "Draw a box": "Drag on the photo",
        "Move or resize": "Drag a box or a handle",
        "Select several": "Shift+click or Shift+drag",
        "Zoom at the pointer": "Wheel",
        "Pan": "Right or middle drag",
    },
}


def show_keys(parent: QWidget) -> None:
    def section(name: str) -> QWidget:
        native = QKeySequence.SequenceFormat.NativeText
        listed = {
            title: " or ".join(QKeySequence(key).toString(native) for key in keys)
            for title, keys in LABEL_KEYS.get(name, {}).items()
        }
        holder = QWidget()
        lines = QFormLayout(holder)
        lines.setHorizontalSpacing(18)
        lines.setVerticalSpacing(4)
        lines.addRow(label(name, "heading"))
        for title, keys in (listed | _OTHERS.get(name, {})).items():
            lines.addRow(label(title), label(keys, "strong"))
        return holder

    left = column(section("Boxes"), section("Mouse"), None)
    right = column(section("Photos"), section("Help from models"), section("View"), None)
    dialogs.show(parent, "Keys and mouse", row(left, right, spacing=24), size=(860, 560))
