"""Numbers and names as they are said to the user."""

SPLIT_NAMES = {"train": "Training", "val": "Validation", "test": "Test"}


def counted(count: int, thing: str) -> str:
    """“1 photo”, “1,200 boxes”."""
    ending = "" if count == 1 else "es" if thing.endswith(("x", "ss")) else "s"
    return f"{count:,} {thing}{ending}"


def and_more(count: int) -> str:
    """What follows the first of `count` things."""
    return f" and {count - 1:,} more" if count > 1 else ""


def points(score: float | None) -> str:
    """A score of 0 to 1 on the scale of 0 to 100."""
    return "not measured" if score is None else f"{100 * score:.1f}"


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest:02} s" if minutes else f"{rest} s"
