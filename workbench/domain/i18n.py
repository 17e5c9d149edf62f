"""Translates every text for people, with gettext.

The language is chosen once, as the process starts, so a module's constants may be translated as it
is imported. A message is a literal: a whole sentence or label, with `{named}` placeholders.
"""

import gettext
import os
from pathlib import Path

import workbench_resources

DOMAIN = "orchard"
_CATALOGUES = Path(workbench_resources.__file__).with_name("locale")

translations = gettext.translation(
    DOMAIN, os.environ.get("ORCHARD_LOCALE_DIR", _CATALOGUES), fallback=True
)
"""In the language of `LANGUAGE`, `LC_ALL`, `LC_MESSAGES` or `LANG`; else in English."""


def tr(message: str, /, **values: object) -> str:
    return translations.gettext(message).format(**values)


def tr_n(singular: str, plural: str, count: int, /, **values: object) -> str:
    """The form that the language has for this count, which also fills `{count}`."""
    return translations.ngettext(singular, plural, count).format(count=f"{count:,}", **values)


def tr_as(context: str, message: str, /, **values: object) -> str:
    """For a short word with several meanings, such as “Train”, the page and the button."""
    return translations.pgettext(context, message).format(**values)
