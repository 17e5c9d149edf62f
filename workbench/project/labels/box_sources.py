"""The ids in `Box.model`, which say what suggested a box. `suggestions.source_title` names them."""

RUN = "run"
"""The one in `Box.run`."""
CLICK_TO_BOX = "sam"
CROSS_VALIDATION = "cross-validation"
BACKGROUND_PREFIX = "background:"
"""The number of photos that the background model had learned from follows it."""


def background(photos: int) -> str:
    return f"{BACKGROUND_PREFIX}{photos}"
