"""Numbers and names as they are said to the user."""

from workbench.domain.i18n import tr, tr_as

SPLIT_NAMES = {
    "train": tr_as("split", "Training"),
    "val": tr_as("split", "Validation"),
    "test": tr_as("split", "Test"),
}


def format_score(score: float | None) -> str:
    """A score of 0 to 1 on the scale of 0 to 100."""
    return tr("not measured") if score is None else f"{100 * score:.1f}"


def format_duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes:
        return tr("{minutes} min {seconds} s", minutes=minutes, seconds=f"{rest:02}")
    return tr("{seconds} s", seconds=rest)
