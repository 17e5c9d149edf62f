"""Reads a column of numbers or dates. One cell may be ambiguous where the whole column is not."""

import re
import unicodedata
from collections.abc import Callable, Collection
from datetime import date, timedelta

from workbench.api.label_files import BadLabels
from workbench.domain.i18n import tr
from workbench.project.exchange.sheets import number

_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
"""Its sign could be a decimal one, or mark the thousands."""
_TIME = re.compile(r"[ T]+\d{1,2}:\d\d.*")
_YEAR_FIRST = re.compile(r"(\d{4})([-/. ]?)(\d{1,2})\2(\d{1,2})")
_YEAR_LAST = re.compile(r"(\d{1,2})([-/.]) ?(\d{1,2})\2 ?(\d{4}|\d\d)")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_NAMED_MONTHS = (
    re.compile(rf"(?P<day>\d{{1,2}})[-. ]*{_MONTH}[-, ]*(?P<year>\d{{4}}|\d\d)"),
    re.compile(rf"{_MONTH} (?P<day>\d{{1,2}}),? (?P<year>\d{{4}})"),
)
_DAYS = re.compile(r"(?:days?|d)?[ _]?(-?\d+(?:[.,]\d+)?) ?(?:days?|d|da[atp]|dpi|dai)?")
_SPREADSHEET_EPOCH, _SERIALS = date(1899, 12, 30), range(10_000, 80_000)


def number_reader(cells: Collection[str], delimiter: str) -> Callable[[str], float]:
    """For these cells, which may have a percent sign and marks for the thousands."""
    marked = [text for text in map(_bare, cells) if "," in text or "." in text]
    telling = {_decimal_sign(text) for text in marked if not _GROUPED.fullmatch(text)}
    signs = {_decimal_sign(text) for text in marked}
    usual = "," if delimiter == ";" else "."
    if not telling and signs - {usual}:
        raise BadLabels(
            tr(
                "It is not clear whether the sign in “{text}” marks decimals or thousands; save "
                "the numbers without marks for thousands, and with another number of decimals.",
                text=next(text for text in marked if usual not in text),
            )
        )
    thousands = {"", ".", ","} - (telling or {usual})

    def read(cell: str) -> float:
        text = _bare(cell)
        grouped = re.fullmatch(r"([+-]?[1-9]\d{0,2}(?:([.,])\d{3})+)([.,]\d+)?", text)
        if grouped and (grouped[2] in thousands or grouped[3]):
            text = text.replace(grouped[2], "")
        return number(text)

    return read


def date_reader(cells: Collection[str]) -> Callable[[str], date | float]:
    """A plain number is a count of days, unless it is a spreadsheet's number for a date."""
    year_last = [match for cell in cells if (match := _YEAR_LAST.fullmatch(_TIME.sub("", cell)))]
    day_first = any(int(each[1]) > 12 or each[2] == "." for each in year_last)
    month_first = any(int(each[3]) > 12 for each in year_last)
    if day_first == month_first and (unclear := [m for m in year_last if int(m[1]) != int(m[3])]):
        raise BadLabels(
            tr(
                "It is not clear whether “{text}” gives the day or the month first; write the "
                "dates as 2026-06-30.",
                text=unclear[0][0],
            )
        )

    def read(cell: str) -> date | float:
        text = _TIME.sub("", cell).casefold()
        try:
            if (match := _YEAR_FIRST.fullmatch(text)) and len(text) >= 8:
                return date(int(match[1]), int(match[3]), int(match[4]))
            if match := _YEAR_LAST.fullmatch(text):
                day, month = (match[1], match[3]) if day_first else (match[3], match[1])
                return date(_year(match[4]), int(month), int(day))
            if match := next(filter(None, (each.fullmatch(text) for each in _NAMED_MONTHS)), None):
                return date(
                    _year(match["year"]), _MONTHS.index(match["month"]) + 1, int(match["day"])
                )
        except ValueError:
            pass
        else:
            if match := _DAYS.fullmatch(text):
                days = number(match[1])
                return _SPREADSHEET_EPOCH + timedelta(days) if int(days) in _SERIALS else days
        raise BadLabels(tr("“{text}” is not a date; write it as 2026-06-30.", text=cell))

    return read


def looks_like_date(cell: str) -> bool:
    text = _TIME.sub("", cell).casefold()
    return any(each.fullmatch(text) for each in (_YEAR_FIRST, _YEAR_LAST, *_NAMED_MONTHS, _DAYS))


def _bare(cell: str) -> str:
    """Spaces and apostrophes can only mark thousands."""
    plain = unicodedata.normalize("NFKC", cell).removesuffix("%").strip()
    return re.sub(r"(?<=\d)[\s'’](?=\d{3}(?!\d))", "", plain)


def _decimal_sign(text: str) -> str:
    sign = text[max(text.rfind(","), text.rfind("."))]
    return sign if text.count(sign) == 1 else ".,".replace(sign, "")


def _year(digits: str) -> int:
    """One of two digits is the last such year, or the next year at most."""
    if len(digits) == 4:
        return int(digits)
    latest = date.today().year + 1
    return latest - (latest - int(digits)) % 100
