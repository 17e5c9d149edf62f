"""Severity on Compare and in its report: each pair of figures, and how well they agree."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count

from workbench.agronomy.intervals import Estimate
from workbench.agronomy.severity_check import Pair, Series, SeverityCheck
from workbench.domain.i18n import tr, tr_n
from workbench.domain.palette import run_colour
from workbench.domain.scale import Scale
from workbench.reports import columns
from workbench.reports.columns import Column
from workbench.reports.report_item import ReportItem
from workbench.reports.survey_tables import out_of
from workbench.reports.survey_words import estimate_text
from workbench.reports.table import NOT_MEASURED, Cell, Table


@dataclass(frozen=True)
class AgreementPlot:
    id: str
    title: str
    about: str
    series: Sequence[Series]
    value_label: str
    reference_label: str
    scale: Scale | None

    @property
    def pairs(self) -> list[Pair]:
        """A click on the chart gives a position in these."""
        return [pair for series in self.series for pair in series.pairs]

    @property
    def table(self) -> Table:
        header = [
            Column("who", tr("Who")),
            Column("pairs", tr("Pairs")),
            *(columns.CONCORDANCE, columns.BIAS, columns.MEAN_ERROR),
            *([Column("same_class", tr("Same class"))] if self.scale else ()),
        ]
        rows: list[list[Cell]] = [
            [
                each.name,
                len(each.pairs),
                _text(each.agreement.concordance, 3),
                _text(each.agreement.bias, 2),
                _text(each.agreement.mean_error, 2),
                *([out_of(each.same_class(self.scale), len(each.pairs))] if self.scale else ()),
            ]
            for each in self.series
        ]
        return Table(header, rows, colours=[each.colour for each in self.series])

    @property
    def item(self) -> ReportItem:
        from workbench.reports.severity_chart import draw_pairs  # Late, as it loads matplotlib.

        draw = partial(
            draw_pairs, self.series, x_label=self.reference_label, y_label=self.value_label
        )
        return ReportItem(
            id=self.id, title=self.title, about=self.about, table=self.table, draw=draw
        )


def plots(check: SeverityCheck) -> list[AgreementPlot]:
    """Those that have any pair."""
    offered = [*_against_truth(check), *_of_raters(check)]
    return [each for each in offered if each.pairs]


def why_empty(check: SeverityCheck) -> str:
    """What to do, where there is no plot."""
    if not check.runs:
        return tr(
            "None of these runs has learned severity. Box the organs and their lesions, and train "
            "with one click."
        )
    if check.scored:
        return tr("These runs have found none of the outlined organs. Train for longer.")
    return tr(
        "No held-out photo has outlines that a person has drawn or looked at, so there is no true "
        "severity. Check the proposed outlines of some test photos on the Label page, or import "
        "your visual scores."
    )


def _against_truth(check: SeverityCheck) -> Iterator[AgreementPlot]:
    subjects: dict[int | None, str] = {None: tr("Severity of all lesions")}
    if len(check.lesions) > 1:
        subjects |= {n: tr("Severity of {name}", name=check.classes[n]) for n in check.lesions}
    for index, title in subjects.items():
        series = [check.against_truth(run, index) for run in check.runs]
        sentences = [tr("Each dot is one organ. Brackets are 95% intervals.")]
        for each in (each for each in series if each.missed):
            sentences.append(
                tr_n(
                    "{run} did not find {count} organ.",
                    "{run} did not find {count} organs.",
                    each.missed,
                    run=each.name,
                )
            )
        if check.not_outlined:
            sentences.append(
                tr_n(
                    "{count} photo is left out, as it lacks outlines that a person has looked at.",
                    "{count} photos are left out, as they lack outlines that a person has looked "
                    "at.",
                    check.not_outlined,
                )
            )
        yield AgreementPlot(
            id="severity" if index is None else f"severity_{index}",
            title=title,
            about=" ".join(sentences),
            series=series,
            value_label=tr("Measured (%)"),
            reference_label=tr("By your outlines (%)"),
            scale=check.scale,
        )


def _of_raters(check: SeverityCheck) -> Iterator[AgreementPlot]:
    references = [
        (f"run_{run.id}", run.by_photo, tr("Visual scores and run {run}", run=run.id), False)
        for run in check.runs
    ]
    references.append(("outlines", check.truth, tr("Visual scores and your outlines"), True))
    for key, by_photo, title, is_truth in references:
        yield AgreementPlot(
            id=f"visual_scores_{key}",
            title=title,
            about=tr(
                "Each dot is one score. Above the line, the eye saw more disease. A class of your "
                "scale counts as its midpoint. Brackets are 95% intervals."
            ),
            series=[
                check.of_rater(rater, by_photo, rater or tr("Visual scores"), run_colour(number))
                for rater, number in zip(check.raters, count(1))
            ],
            value_label=tr("By eye (%)"),
            reference_label=tr("By your outlines (%)") if is_truth else tr("Measured (%)"),
            scale=check.scale,
        )


def _text(estimate: Estimate | None, decimals: int) -> str:
    return estimate_text(estimate, decimals=decimals) or NOT_MEASURED
