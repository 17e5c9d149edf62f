"""A trial's files: its figures, its scores for R, and its report."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from workbench.agronomy.season_notes import Signature
from workbench.agronomy.trial import AUDPC, Analysis, date_text
from workbench.domain.i18n import tr
from workbench.domain.manifest import replacing_results
from workbench.domain.spreadsheet import Row, write_csv
from workbench.reports import trial_items as items
from workbench.reports.document import (
    HTML,
    PDF,
    Chart,
    Document,
    Part,
    Text,
    signed,
    write_document,
)
from workbench.reports.ranking_chart import height_for

MEANS, ANOVA, SUMMARY, PLOTS = "means.csv", "anova.csv", "summary.csv", "plots.csv"
_SUMMARY_COLUMNS = ("date", "layout", "transformation", "cv", "tukey_hsd", "missing_plots")
_MAX_BARS = 8


def write_files(analysis: Analysis, out: Path, title: str, signature: Signature) -> None:
    names = MEANS, ANOVA, SUMMARY, PLOTS, HTML, PDF
    with replacing_results(out, names, command="trial", recognise=tuple) as staging:
        means = (
            (one.date, each.treatment, each.mean, each.se, each.letters, each.efficacy)
            for one in analysis.assessments
            for each in one.means
        )
        sources = (
            (one.date, each.name, each.df, each.ss, each.f, each.p)
            for one in analysis.assessments
            for each in (one.anova.sources if one.anova else ())
        )
        summaries = (tuple(each.values()) for each in summary(analysis))
        for name, header, rows in (
            (MEANS, ("date", "treatment", "mean", "se", "letters", "efficacy"), means),
            (ANOVA, ("date", "source", "df", "ss", "f", "p"), sources),
            (SUMMARY, _SUMMARY_COLUMNS, summaries),
            (PLOTS, *_plot_table(analysis)),
        ):
            write_csv(staging / name, header, map(_cells, rows))
        write_document(_document(analysis, title, signature), staging)


def summary(analysis: Analysis) -> list[dict[str, str | float | None]]:
    rows = (
        (
            *(one.date, analysis.layout.value, one.transformation.value),
            *(one.anova.cv if one.anova else None, items.least_difference(one), len(one.missing)),
        )
        for one in analysis.assessments
    )
    return [dict(zip(_SUMMARY_COLUMNS, row, strict=True)) for row in rows]


def _plot_table(analysis: Analysis) -> tuple[list[str], Iterator[tuple[str | float | None, ...]]]:
    trial = analysis.trial
    dates, columns = [date_text(when) or "value" for when in trial.dates], trial.values.T.tolist()
    if len(dates) > 1:
        dates, columns = [*dates, AUDPC], [*columns, trial.audpc.tolist()]
    rows = (
        (plot.name or f"{plot.treatment}/{plot.replicate}", plot.treatment, plot.replicate, *values)
        for plot, *values in zip(trial.plots, *columns, strict=True)
    )
    return ["plot", "treatment", "replicate", *dates], rows


def _cells(row: tuple[str | float | None, ...]) -> Row:
    """Ten digits drop the noise of rounding, and keep a tiny p."""
    return [
        ""
        if each is None or each != each
        else float(f"{each:.10g}")
        if isinstance(each, float)
        else each
        for each in row
    ]


def _document(analysis: Analysis, title: str, signature: Signature) -> Document:
    main = next(each for each in reversed(analysis.assessments) if each.means)
    first_page: list[Part] = [
        Text(items.design(analysis), "muted"),
        Text(f"{items.title_of(main)}: {items.verdict(analysis, main)}", "verdict"),
        Text(" ".join(items.remarks(analysis, main))),
        Chart(
            items.title_of(main),
            partial(items.draw_means, analysis, main),
            height_for(min(len(main.means), _MAX_BARS)),
        ),
    ]
    if len(analysis.trial.dates) > 1:
        curves = tr("Each treatment over time")
        first_page += [
            Text(curves, "heading"),
            Chart(curves, partial(items.draw_curves, analysis), 3),
        ]
    rest: list[Part] = []
    for each in analysis.assessments:
        rest += [Text(items.title_of(each), "heading"), Text(items.verdict(analysis, each))]
        rest += [t for t in (items.means_table(each), items.anova_table(each)) if t.cells]
        rest.append(Text(" ".join(items.remarks(analysis, each)), "muted"))
    methods = tr(
        "The plot is the unit. Means that share a letter do not differ by Tukey's test at 5%. With "
        "missing plots, the means are least-squares means and the test is Tukey and Kramer's. The "
        "standard error is that of the treatment's own plots. Efficacy is Abbott's: the share by "
        "which a mean is below the control's. AUDPC is the area under a plot's curve, by "
        "trapezoids over days; a plot that lacks a date has none. This report claims no "
        "compliance with any standard."
    )
    return Document(
        title=tr("Trial: {title}", title=signature.site or title),
        first_page=[*first_page, *signed(signature)],
        rest=[*rest, Text(tr("Methods"), "heading"), Text(methods)],
    )
