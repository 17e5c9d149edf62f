"""Reads a trial's plot sheet, and a table of a person's own scores."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from pathlib import Path

from workbench.agronomy.trial import Plot, PlotScore, Trial, When
from workbench.api.label_files import BadLabels
from workbench.domain.i18n import tr
from workbench.project.exchange import sheets, trial_columns
from workbench.project.exchange.sheet_columns import date_reader, looks_like_date, number_reader
from workbench.project.exchange.sheets import Sheet, find
from workbench.project.exchange.trial_columns import (
    BLOCK,
    DATE,
    PLOT,
    REPLICATE,
    TREATMENT,
    has,
    replicate_heading,
)
from workbench.project.labels.classes import key, tidy

PlotSheet = Mapping[str, Plot]
"""By the `plot_key` of each plot's name."""


def plot_key(name: str) -> str:
    """A spreadsheet changes the zeros around a number, and Windows writes backslashes."""
    plain = unicodedata.normalize("NFKC", key(name))
    return re.sub(r"(?<![\d.,])0+(?=\d)|(?<=\d)[.,]0+$", "", plain).replace("\\", "/").strip("/")


def read_plot_sheet(path: Path) -> PlotSheet:
    with sheets.naming(path):
        sheet = sheets.read_sheet(
            path,
            lambda headings: (
                has(TREATMENT, headings) and (has(PLOT, headings) or has(BLOCK, headings))
            ),
            tr("The sheet lacks its headings; they are plot, treatment and replicate."),
        )
        # “Block” is the replicate beside a column of plots, and otherwise the folder of photos.
        has_plots = has(PLOT, sheet.headings)
        columns = {
            "plot": PLOT if has_plots else BLOCK,
            "treatment": TREATMENT,
            "replicate": replicate_heading(sheet) if has_plots else REPLICATE,
        }
        plots, spellings = dict[str, Plot](), _Spellings()
        for line, cells in sheet.records(columns):
            with sheets.at_line(line):
                _require(cells, sheet, columns)
                plot = spellings.plot(cells)
                if plots.setdefault(plot_key(plot.name), plot)[:2] != plot[:2]:
                    raise BadLabels(tr("Plot {name} is listed twice, differently.", name=plot.name))
        if not plots:
            raise BadLabels(tr("The sheet has no plots."))
        return plots


def read_scores(path: Path, plots: PlotSheet | None = None) -> Trial:
    """A row for each plot and date, or a row for each plot with a column for each date."""
    with sheets.naming(path):
        sheet = sheets.read_sheet(
            path,
            lambda headings: has(TREATMENT, headings) or bool(plots and has(PLOT, headings)),
            tr("The table lacks its headings; they are treatment, replicate, date and value."),
        )
        sheet = trial_columns.with_a_row_for_each_plot(sheet)
        columns = {"plot": PLOT}
        if not (plots and has(PLOT, sheet.headings)):
            columns |= {"treatment": TREATMENT, "replicate": replicate_heading(sheet)}
        value_columns = trial_columns.value_columns(sheet)
        by_row, dated = _plots_by_row(sheet, columns, plots or {}), find(DATE, sheet.headings)
        keys = {
            n: (plot, dated is not None and sheet.rows[n][1][dated]) for n, plot in by_row.items()
        }
        trial_columns.refuse_hidden_factors(sheet, value_columns, keys)
        cells = list(_cells(sheet, value_columns, by_row))
        scored = [(when, text) for _, _, when, text in cells if not sheets.is_blank(text)]
        read_number = number_reader([text for _, text in scored], sheet.delimiter)
        read_date = date_reader({when for when, _ in scored})
        is_dated, scores = any(when for when, _ in scored), []
        for line, plot, written, text in cells:
            with sheets.at_line(line):
                if sheets.is_blank(text):
                    scores.append(PlotScore(plot, None, None))
                elif is_dated and not written:
                    raise BadLabels(tr("The score has no date."))
                else:
                    when: When = read_date(written) if is_dated else None
                    scores.append(PlotScore(plot, when, read_number(text)))
        if len({isinstance(each.when, date) for each in scores if each.when is not None}) > 1:
            raise BadLabels(tr("Dates and numbers of days are mixed; give one or the other."))
    scores += [PlotScore(plot, None, None) for plot in (plots or {}).values() if len(columns) == 1]
    heading = sheet.headings[value_columns[0]]
    is_plain = looks_like_date(heading) or heading.casefold() == "value"
    return Trial.of(scores, "" if is_plain else heading)


class _Spellings:
    """Names that differ in letter case or spaces are one, as it was first written."""

    def __init__(self) -> None:
        self._first = dict[tuple[str, str], str]()

    def plot(self, cells: Mapping[str, str]) -> Plot:
        return Plot(
            *(
                self._first.setdefault((column, plot_key(cells[column])), tidy(cells[column]))
                for column in ("treatment", "replicate", "plot")
            )
        )


def _require(
    cells: Mapping[str, str], sheet: Sheet, columns: Mapping[str, re.Pattern[str]]
) -> None:
    for column, pattern in columns.items():
        if not cells[column] and (position := find(pattern, sheet.headings)) is not None:
            raise BadLabels(
                tr(
                    "The cell below “{heading}” is empty; fill it in on every row.",
                    heading=sheet.headings[position],
                )
            )


def _plots_by_row(
    sheet: Sheet, columns: Mapping[str, re.Pattern[str]], plots: PlotSheet
) -> dict[int, Plot]:
    """A column that is empty throughout counts as not there."""
    records, spellings, by_row = sheet.records(columns, with_empty=True), _Spellings(), {}
    used = {name: each for name, each in columns.items() if any(c[name] for _, c in records)}
    dated = find(DATE, sheet.headings)
    has_dates = dated is not None and len({cells[dated] for _, cells in sheet.rows}) > 1
    if used.keys() == {"treatment"} and has_dates:
        raise BadLabels(tr("Add a column “replicate”, so that each plot is known on every date."))
    for row, (line, cells) in enumerate(records):
        if not any(cells.values()):
            continue
        with sheets.at_line(line):
            _require(cells, sheet, used)
            if used.keys() == {"treatment"}:
                by_row[row] = spellings.plot(cells | {"replicate": "", "plot": str(line)})
            elif "treatment" in columns:
                by_row[row] = spellings.plot(cells)
            elif plot_key(cells["plot"]) in plots:
                by_row[row] = plots[plot_key(cells["plot"])]
            else:
                raise BadLabels(tr("The plot sheet has no plot “{name}”.", name=cells["plot"]))
    return by_row


def _cells(
    sheet: Sheet, value_columns: Sequence[int], plots: Mapping[int, Plot]
) -> Iterator[tuple[int, Plot, str, str]]:
    """Each with its line, plot, date and score."""
    dated = find(DATE, sheet.headings)
    for row, (line, cells) in enumerate(sheet.rows):
        for position in value_columns:
            heading = sheet.headings[position]
            when = heading * looks_like_date(heading) if dated is None else cells[dated]
            if row in plots:
                yield line, plots[row], "" if sheets.is_blank(when) else when, cells[position]
            elif not sheets.is_blank(cells[position]):
                with sheets.at_line(line):
                    raise BadLabels(tr("The score has no treatment or plot."))
