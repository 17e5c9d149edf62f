"""The line below the photo: which box the user is at, and what she can do next."""

from workbench.domain.i18n import tr, tr_n
from workbench.project.assist import suggestions
from workbench.project.labels.boxes import Box
from workbench.project.labels.classes import Class
from workbench.project.store.folder import Project
from workbench.ui.canvas.brush import BrushCanvas, Tool


def advice_line(
    project: Project, canvas: BrushCanvas, current: Class | None, click_advice: str
) -> str:
    """`current` is the class of the next box, and `click_advice` that of click to box."""
    selected = canvas.selected()
    box = canvas.hovered or (selected[0] if len(selected) == 1 else None)
    advice = _next_step(canvas, box, current, click_advice)
    if box is not None and not canvas.armed:
        return f"{_describe(project, box, canvas.classes[box.class_id].name)}  {advice}"
    if len(selected) > 1:
        return tr_n("{count} box.", "{count} boxes.", len(selected)) + f"  {advice}"
    return advice


def _describe(project: Project, box: Box, class_name: str) -> str:
    """A list of its class, source, author and size."""
    x1, y1, x2, y2 = box.corners
    parts = [tr("{name} (unsure)", name=class_name) if box.ignore else class_name]
    if box.model:
        parts.append(tr("from {model}", model=suggestions.source_title(project, box)))
    if box.author:
        parts.append(tr("last edited by {author}", author=box.author))
    size = f"{x2 - x1:.0f}×{y2 - y1:.0f}"
    return tr("{box}, {size} pixels.", box=", ".join(parts), size=size)


def _next_step(
    canvas: BrushCanvas, box: Box | None, current: Class | None, click_advice: str
) -> str:
    if canvas.boxes_hidden:
        return tr("Boxes are hidden; H shows them.")
    if canvas.armed and current is None:
        return tr("Drag, or click two corners, to draw a box. Esc gives up.")
    if canvas.armed and current is not None:
        return tr(
            "Drag, or click two corners, to draw a box of {name}. Esc gives up.", name=current.name
        )
    if canvas.tool is not None:
        return _brush_step(canvas, current)
    if canvas.click_to_box:
        return click_advice
    if box is not None and box.suggested:
        return tr("Y accepts, X rejects, and any change accepts it too.")
    if box is not None and box.outline and box.outline.proposed and canvas.selection:
        return tr("Its outline is proposed. P paints more, O erases, and V accepts the photo's.")
    if canvas.selection:
        return tr("Numbers set the class, arrows nudge, U is unsure, Del deletes, Esc lets go.")
    if box is not None:
        return tr("Click to select, drag to move, or press W to draw on top.")
    if any(each.suggested for each in canvas.boxes):
        return tr(
            "X rejects the suggestion under the pointer, and Enter accepts all that are shown."
        )
    if any(each.outline and each.outline.proposed for each in canvas.boxes):
        return tr("Dashed outlines are proposed. Select a box to mend its outline, or press V.")
    if current is None:
        return tr("Drag to draw a box. The wheel zooms, and F1 lists all keys.")
    return tr(
        "Drag to draw a box of {name}. The wheel zooms, and F1 lists all keys.", name=current.name
    )


def _brush_step(canvas: BrushCanvas, current: Class | None) -> str:
    if canvas.tool == Tool.ERASER and canvas.in_hand is None:
        return tr("Click the box whose outline to erase from. Esc puts the eraser away.")
    if canvas.tool == Tool.ERASER:
        return tr("Drag to erase. Shift+wheel sets the size, and Esc lets go.")
    if canvas.in_hand is not None:
        return tr("Drag to add to it. Shift+wheel sets the size, and Esc lets go.")
    if current is None:
        return tr("Paint a new patch, or right-click a box to mend it. Esc puts the brush away.")
    return tr(
        "Paint a new patch of {name}, or right-click a box to mend it. Esc puts the brush away.",
        name=current.name,
    )
