"""How labelling tools change a photo's name. Every stem here is in lower case."""

import re
from urllib.parse import unquote, unquote_plus

# Label Studio puts eight hex digits before an upload's name. A date is part of the name itself.
_UPLOAD_PREFIX = re.compile(r"^(?!20\d\d[01]\d[0-3]\d)[0-9a-f]{8}(-|__)")
_ROBOFLOW_ENDING = re.compile(r"(_(jpe?g|png|bmp|webp|tiff?|heic))?\.rf\.[0-9a-z]{16,}$")


def _is_upload(stem: str) -> bool:
    return bool(_UPLOAD_PREFIX.match(stem))


def _as_uploaded(stem: str) -> str:
    """Label Studio turns spaces into underscores, and drops brackets and other signs."""
    return re.sub(r"[^-\w.]", "", unquote(stem).strip().replace(" ", "_"))


def is_from_roboflow(stem: str) -> bool:
    return bool(_ROBOFLOW_ENDING.search(stem))


def _as_in_roboflow(stem: str) -> str:
    return re.sub(r"[\W_]+", "-", _ROBOFLOW_ENDING.sub("", stem)).strip("-")


def photo_keys(stem: str) -> set[str]:
    """A photo and a label match if they share a key.

    Two names that both have a tool's mark share none: they are two uploads, or two variants.
    """
    if is_from_roboflow(stem):
        return {f"roboflow photo/{_as_in_roboflow(stem)}"}
    if _is_upload(stem):
        return {f"uploaded photo/{_as_uploaded(_UPLOAD_PREFIX.sub('', stem))}"}
    return {f"plain/{_as_uploaded(stem)}", f"roboflow label/{_as_in_roboflow(stem)}"}


def label_keys(stem: str) -> list[str]:
    """The likeliest first."""
    if is_from_roboflow(stem):
        return [f"roboflow label/{_as_in_roboflow(stem)}"]
    if _is_upload(stem):
        return [f"plain/{_as_uploaded(_UPLOAD_PREFIX.sub('', stem))}"]
    return [
        f"plain/{_as_uploaded(stem)}",
        f"plain/{_as_uploaded(unquote_plus(stem))}",
        f"uploaded photo/{_as_uploaded(stem)}",
        f"roboflow photo/{_as_in_roboflow(stem)}",
    ]
