"""One thing that is amiss, with its photos and its remedy.

No remedy changes the boxes of a validation or test photo, or takes one out. A score must count the
hard cases too, as the field has them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import select

from workbench.domain.i18n import tr, tr_n
from workbench.domain.photo import Split
from workbench.project.labels.photos import Details
from workbench.project.store.undo import History, among
from workbench_db import tables

SCORED = (Split.VAL, Split.TEST)


@dataclass(frozen=True)
class Finding:
    kind: str
    text: str
    photos: Sequence[int] = ()
    remedy: str = tr("Label more photos")
    apply_fix: Callable[[History], object] | None = None
    """An edit that can be undone. Without one, the remedy is to go on labelling."""
    can_act: bool = True
    """False where every photo that the remedy would change is a validation or test photo."""


Change = Callable[[History, list[int]], object]
"""An edit of these photos."""


def with_fix_for_training_photos(
    details_by_id: dict[int, Details],
    finding: Finding,
    change: Change,
    ids: Sequence[int] | None = None,
) -> Finding:
    """The fix applies `change` to `ids`, or else the finding's photos, but those in `SCORED`."""
    wanted = finding.photos if ids is None else ids

    def apply_fix(history: History) -> None:
        with history.editing("") as editor:  # A photo's split may have changed since the check.
            table = tables.photos
            spared = select(table.c.id).where(among(table.c.id, wanted), table.c.split.in_(SCORED))
            if chosen := sorted(set(wanted) - set(editor.db.scalars(spared))):
                change(history, chosen)

    scored = {photo for photo in finding.photos if details_by_id[photo].split in SCORED}
    if scored:
        note = tr_n(
            "To keep scores fair, the remedy leaves alone the {count} validation or test photo "
            "among them.",
            "To keep scores fair, the remedy leaves alone the {count} validation or test photos "
            "among them.",
            len(scored),
        )
        finding = replace(finding, text=f"{finding.text} {note}")
    if set(wanted) <= scored:
        return replace(finding, remedy=tr("Keep them"), can_act=False)
    return replace(finding, apply_fix=apply_fix)
