"""What each column of a trial's table holds."""

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

from workbench.agronomy.trial import AUDPC
from workbench.api.label_files import BadLabels
from workbench.domain.i18n import tr
from workbench.project.exchange.sheet_columns import looks_like_date
from workbench.project.exchange.sheets import Sheet, find

_NUMBERED = r"\.?([ _-]?(no\.?|number|nr\.?|id|name|code|#))?"
TREATMENT = re.compile(rf"(treatments?|trt|treat|tratamiento|traitement){_NUMBERED}")
REPLICATE = re.compile(rf"(reps?|replicates?|replication|r[eé]p[eé]ti[ct]i[oó]n){_NUMBERED}")
BLOCK = re.compile(rf"(block|bloc|bloque){_NUMBERED}")
PLOT = re.compile(rf"(plot|folder|parcela|parcelle){_NUMBERED}")
DATE = re.compile(r"(assessment[ _])?(date|fecha)([\W_].*)?|(days?|da[atp]|dpi|time)( ?\(.*\))?")
_VALUE = re.compile(r"(value|valor|valeur)(\W.*)?")
_SCORE = re.compile(r"(score|severity|incidence|count|yield|rating)s?([\W_].*)?")
_REMARKS = re.compile(r"(notes?|comments?|remarks?)?")
_SUBSAMPLE = re.compile(
    rf"((sub-?)?sample|plant|tree|vine|shoot|leaf|fruit|bunch|photo){_NUMBERED}"
)
_SUMMARY = re.compile(r"(grand )?(total|sum|mean|average|media|moyenne|std|s\.?[de]\.?)s?:?")
_ONE_REPLICATE = re.compile(r"(r|rep|replicate|b|block)\.? ?(\d+|[ivx]+)|[ivx]+")


def has(pattern: re.Pattern[str], headings: Sequence[str]) -> bool:
    return find(pattern, headings) is not None


def replicate_heading(sheet: Sheet) -> re.Pattern[str]:
    return REPLICATE if has(REPLICATE, sheet.headings) else BLOCK


def with_a_row_for_each_plot(sheet: Sheet) -> Sheet:
    """Rows of means go, and replicates that stand side by side get rows of their own."""
    places = {find(each, sheet.headings) for each in (REPLICATE, BLOCK, PLOT)} - {None}
    treatment = find(TREATMENT, sheet.headings)

    def is_summary(cells: list[str]) -> bool:
        """A treatment may well be called “Std”, but then it has a replicate."""
        names = [cells[n] for n in places if n is not None and cells[n]]
        if not names and treatment is not None and (places or len(cells[treatment]) > 3):
            names = [cells[treatment]]
        return any(_SUMMARY.fullmatch(name.casefold()) for name in names)

    sheet = replace(sheet, rows=[row for row in sheet.rows if not is_summary(row[1])])
    others = _others(sheet)
    across = [n for n, heading in others.items() if _ONE_REPLICATE.fullmatch(heading)]
    numbered = [n for n, heading in others.items() if heading.isdigit()]
    if [int(others[n]) for n in numbered] == list(range(1, len(numbered) + 1)):
        across += numbered
    if places or len(across) < 2:
        return sheet
    kept = [n for n in range(len(sheet.headings)) if n not in across]
    rows = [
        (line, [*(cells[n] for n in kept), sheet.headings[each], cells[each]])
        for line, cells in sheet.rows
        for each in across
    ]
    headings = [*(sheet.headings[n] for n in kept), "replicate", "value"]
    return replace(sheet, headings=headings, rows=rows)


def value_columns(sheet: Sheet) -> list[int]:
    """One, or one for each date."""
    others = _others(sheet)
    dates = [n for n, heading in others.items() if looks_like_date(heading)]
    if dates and not has(DATE, sheet.headings):
        for position in others.keys() - dates:
            if re.search(r"\d", others[position]):
                problem = tr(
                    "“{text}” is not a date; write it as 2026-06-30.", text=others[position]
                )
                raise BadLabels(problem)
        return dates
    for pattern in (_VALUE, _SCORE, re.compile(".*")):
        if len(matching := [n for n, heading in others.items() if pattern.fullmatch(heading)]) == 1:
            return matching
    raise BadLabels(tr("It is not clear which column holds the scores; write “value” above it."))


def refuse_hidden_factors(sheet: Sheet, used: Sequence[int], keys: Mapping[int, Hashable]) -> None:
    """Rows with one key are averaged, which is right only if they are samples of one plot."""
    for position, heading in _others(sheet).items():
        if position in used or _SUBSAMPLE.fullmatch(heading):
            continue
        seen = dict[Hashable, str]()
        for row, key in keys.items():
            cell = sheet.rows[row][1][position].casefold()
            if seen.setdefault(key, cell) != cell:
                raise BadLabels(
                    tr(
                        "Rows of one plot and date differ in “{heading}”. If that is a date, head "
                        "it “date”; if a sample within the plot, “sample”. Else make it part of "
                        "the treatment's name, or give each a table of its own.",
                        heading=sheet.headings[position],
                    )
                )


def _others(sheet: Sheet) -> dict[int, str]:
    known = TREATMENT, REPLICATE, BLOCK, PLOT, DATE, _REMARKS
    return {
        n: heading.casefold()
        for n, heading in enumerate(sheet.headings)
        if heading != AUDPC and not any(each.fullmatch(heading.casefold()) for each in known)
    }
