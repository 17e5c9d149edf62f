"""The ordinal scale that a project shows its severities in."""

from workbench.domain import codec
from workbench.domain.i18n import tr
from workbench.domain.scale import Scale
from workbench.project.store.folder import Project
from workbench.project.store.undo import History
from workbench_db.tables import settings

_KEY = "severity scale"  # not translated


def read_scale(project: Project) -> Scale | None:
    stored = project.setting(_KEY)
    return None if stored is None else codec.from_plain(stored, Scale)


def set_scale(history: History, scale: Scale | None) -> None:
    """With None, severities are shown as percentages only."""
    if scale is not None:
        scale.check()
    with history.editing(tr("change the scale")) as editor:
        editor.delete(settings, settings.c.key == _KEY)
        if scale is not None:
            editor.insert(settings, [{"key": _KEY, "value": codec.to_plain(scale)}])
