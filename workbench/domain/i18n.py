"""Translates every text for people, with gettext.

The language is chosen once, as the process starts, so a module's constants may be translated as it
is imported. A message is a literal: a whole sentence or label, with `{named}` placeholders.
"""

import gettext
import os
from pathlib import Path
from typing import TypeVar

import workbench_resources

Value = TypeVar("Value")

DOMAIN = "orchard"
_CATALOGUES = Path(workbench_resources.__file__).with_name("locale")

translations = gettext.translation(
    DOMAIN, os.environ.get("ORCHARD_LOCALE_DIR", _CATALOGUES), fallback=True
)
"""In the language of `LANGUAGE`, `LC_ALL`, `LC_MESSAGES` or `LANG`; else in English."""


class Translated(str):
    """A translation that knows its English, which is what file names and CSV cells hold."""

    english: str


def tr(message: str, /, **values: object) -> str:
    return _formatted(translations.gettext(message), message, values)


def tr_n(singular: str, plural: str, count: int, /, **values: object) -> str:
    """The form that the language has for this count, which also fills `{count}`."""
    form = translations.ngettext(singular, plural, count)
    return _formatted(form, singular if count == 1 else plural, values | {"count": f"{count:,}"})


def tr_as(context: str, message: str, /, **values: object) -> str:
    """For a short word with several meanings, such as “Train”, the page and the button."""
    return _formatted(translations.pgettext(context, message), message, values)


def english(value: Value) -> Value | str:
    """What `tr` would have given in English. Any other value stays as it is."""
    return value.english if isinstance(value, Translated) else value


def _formatted(translation: str, message: str, values: dict[str, object]) -> str:
    text = translation.format(**values)
    source = message.format(**{name: english(value) for name, value in values.items()})
    if text == source:
        return text
    translated = Translated(text)
    translated.english = source
    return translated
