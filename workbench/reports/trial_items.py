"""A trial's tables, curves and sentences, for the page and the report."""

import re
from datetime import date

import numpy as np
from matplotlib.dates import date2num
from matplotlib.figure import Figure

from workbench.agronomy.anova import ALPHA
from workbench.agronomy.intervals import Estimate
from workbench.agronomy.trial import (
    AUDPC,
    Analysis,
    Assessment,
    Plot,
    Transformation,
    TreatmentMean,
    day_of,
)
from workbench.domain.i18n import tr, tr_n
from workbench.domain.palette import run_colour
from workbench.reports.columns import Column
from workbench.reports.ranking_chart import Bar, draw_ranking
from workbench.reports.style import (
    ChartStyle,
    ClickAreas,
    date_axis,
    draw_legend,
    fit_text,
    reset_axes,
)
from workbench.reports.table import Cell, Table

_SOURCES = {
    "replicate": tr("Replicate"),
    "treatment": tr("Treatment"),
    "error": tr("Error"),
    "total": tr("Total"),
}
_MAX_NAMED = 8
_MAX_CURVES = 12


def title_of(assessment: Assessment) -> str:
    if assessment.date == AUDPC:
        return tr("Whole season (AUDPC)")
    if assessment.date.count("-") < 2:
        return tr("Day {number}", number=assessment.date) if assessment.date else tr("Scores")
    return assessment.date


def means_table(assessment: Assessment) -> Table:
    header = [
        Column("treatment", tr("Treatment")),
        Column("plots", tr("Plots")),
        Column("mean", tr("Mean")),
        Column("se", tr("Standard error")),
        Column("letters", tr("Tukey's letters")),
        Column("efficacy", tr("Abbott's efficacy (%)")),
    ]
    decimals = _decimals(assessment)
    rows: list[list[Cell]] = [
        [
            *(each.treatment, each.plots, _fixed(each.mean, decimals), _fixed(each.se, decimals)),
            *(each.letters, _fixed(each.efficacy, 1)),
        ]
        for each in assessment.means
    ]
    return Table(header, rows)


def anova_table(assessment: Assessment) -> Table:
    titles = tr("Source"), tr("Degrees of freedom"), tr("Sum of squares"), "F", "p"
    header = list(map(Column, ("source", "df", "ss", "f", "p"), titles))
    rows: list[list[Cell]] = [
        [_SOURCES[each.name], each.df, _fixed(each.ss, 2), _fixed(each.f, 3), _p_text(each.p)]
        for each in (assessment.anova.sources if assessment.anova else ())
    ]
    return Table(header, rows)


def verdict(analysis: Analysis, assessment: Assessment) -> str:
    """Whether the treatments worked."""
    p = assessment.anova.source("treatment").p if assessment.anova else None
    if p is None:
        return tr(
            "The treatments cannot be tested: there are too few plots, or their scores do not vary."
        )
    if p < ALPHA:
        sentences = [tr("The treatments differ (p {p}).", p=_p_text(p, relation=True))]
    else:
        sentences = [tr("No difference is shown (p {p}).", p=_p_text(p, relation=True))]
    control = next((each for each in assessment.means if each.treatment == analysis.control), None)
    if control is None:
        return " ".join(sentences)
    apart = [each for each in assessment.means if not _letters(each) & _letters(control)]
    if lower := sorted((e for e in apart if e.mean < control.mean), key=lambda each: each.mean):
        named = [
            tr("{name} (efficacy {share:.0f}%)", name=each.treatment, share=each.efficacy or 0)
            for each in lower
        ]
        sentences.append(tr("Surely lower than the control: {names}.", names=_listed(named)))
    if higher := [each.treatment for each in apart if each.mean > control.mean]:
        sentences.append(tr("Surely higher than the control: {names}.", names=_listed(higher)))
    if not apart:
        sentences.append(tr("No treatment surely differs from the control."))
    return " ".join(sentences)


def remarks(analysis: Analysis, assessment: Assessment) -> list[str]:
    """The precision, and all that was out of the ordinary."""
    if not assessment.means:
        return [tr("No plot was scored on every date, so there is no AUDPC.")]
    sentences, anova = [], assessment.anova
    if anova and anova.cv is not None:
        sentences.append(tr("CV {cv:.1f}%.", cv=anova.cv))
    if (least := least_difference(assessment)) is not None:
        sentences.append(tr("Tukey's least difference is {difference:.4g}.", difference=least))
    if assessment.transformation != Transformation.NONE:
        sentences.append(
            tr(
                "The test, the letters and those figures are of transformed scores ({name}); the "
                "means are not.",
                name=assessment.transformation.label,
            )
        )
    if assessment.missing:
        sentences.append(
            tr_n(
                "{count} plot is missing: {plots}. Means and tests allow for that.",
                "{count} plots are missing: {plots}. Means and tests allow for that.",
                len(assessment.missing),
                plots=_listed(list(map(_plot_title, assessment.missing))),
            )
        )
    if anova is None:
        sentences.append(tr("Too many are missing for that here, so these are plain means."))
    control = [each.mean for each in assessment.means if each.treatment == analysis.control]
    if not control:
        sentences.append(tr("The control has no score, so there is no efficacy."))
    elif control[0] <= 0:
        sentences.append(tr("The control has no disease, so there is no efficacy."))
    return sentences


def design(analysis: Analysis) -> str:
    trial = analysis.trial
    sentences = [
        tr(
            "{layout}: {treatments} on {plots}, scored {times}. The control is {control}.",
            layout=analysis.layout.label,
            treatments=tr_n("{count} treatment", "{count} treatments", len(trial.treatments)),
            plots=tr_n("{count} plot", "{count} plots", len(trial.plots)),
            times=tr_n("{count} time", "{count} times", len(trial.dates)),
            control=analysis.control,
        )
    ]
    if trial.unit:
        sentences.append(tr("The scores are of {what}.", what=trial.unit))
    sentences += trial.notes
    if trial.averaged:
        sentences.append(
            tr_n(
                "A plot has several scores on one date in {count} case; their mean is used.",
                "A plot has several scores on one date in {count} cases; their mean is used.",
                trial.averaged,
            )
        )
    return " ".join(sentences)


def least_difference(assessment: Assessment) -> float | None:
    """None also where it differs from pair to pair, as it does with missing plots."""
    if assessment.anova is None or (pairs := assessment.anova.least_differences) is None:
        return None
    values = pairs[np.triu_indices_from(pairs, 1)]
    return float(values[0]) if np.allclose(values, values[0]) else None


def draw_means(
    analysis: Analysis, assessment: Assessment, figure: Figure, style: ChartStyle
) -> ClickAreas:
    treatments, decimals = analysis.trial.treatments, _decimals(assessment)
    bars = [
        Bar(
            name=each.treatment,
            estimate=_with_error(each),
            text=f"{_fixed(each.mean, decimals)}  {each.letters}",
            colour=run_colour(treatments.index(each.treatment) + 1),
        )
        for each in sorted(assessment.means, key=lambda each: -each.mean)
    ]
    label = tr("{title}: mean and standard error", title=title_of(assessment))
    return draw_ranking(bars, figure, style, x_label=label)


def draw_curves(analysis: Analysis, figure: Figure, style: ChartStyle) -> ClickAreas:
    """Each treatment's mean and standard error. The control's line is dashed."""
    trial = analysis.trial
    (axes,) = reset_axes(figure, style, fit_text(trial.unit or tr("Mean score"), 40, lines=2))
    is_dated = isinstance(trial.dates[0], date)
    days = np.array(date2num(trial.dates) if is_dated else list(map(day_of, trial.dates)))  # type: ignore[no-untyped-call]
    by_date = [{each.treatment: each for each in one.means} for one in analysis.assessments]
    for n, name in enumerate(trial.treatments):
        own = [
            (day, means[name]) for day, means in zip(days, by_date, strict=False) if name in means
        ]
        xs = np.array([day for day, _ in own])
        xs = xs + (n / len(trial.treatments) - 0.5) * np.ptp(days) / 30  # Apart, for the whiskers.
        axes.errorbar(
            xs,
            [each.mean for _, each in own],
            [each.se or 0 for _, each in own],
            fmt="o--" if name == analysis.control else "o-",
            color=run_colour(n + 1),
            markersize=4,
            elinewidth=0.8,
        )
    if is_dated:
        date_axis(axes, style)
    else:
        axes.set_xlabel(tr("Days"))
    axes.set_ylim(bottom=min(np.nanmin(trial.values), 0))
    keys = [(name, run_colour(n + 1)) for n, name in enumerate(trial.treatments)]
    draw_legend(figure, keys if len(keys) <= _MAX_CURVES else [], style, columns=3)
    return []


def _with_error(each: TreatmentMean) -> Estimate:
    if each.se is None:
        return Estimate(each.mean, None, None)
    return Estimate(each.mean, each.mean - each.se, each.mean + each.se)


def _letters(each: TreatmentMean) -> set[str]:
    return set(re.findall(r"\w'*", each.letters))


def _plot_title(plot: Plot) -> str:
    return " ".join(filter(None, (plot.treatment, plot.replicate or plot.name)))


def _listed(names: list[str]) -> str:
    shown = ", ".join(names[:_MAX_NAMED])
    return tr("{names} and more", names=shown) if len(names) > _MAX_NAMED else shown


def _decimals(assessment: Assessment) -> int:
    """Enough for four digits of the largest mean."""
    largest = max((abs(each.mean) for each in assessment.means), default=0)
    return int(np.clip(3 - np.floor(np.log10(largest or 1)), 0, 6))


def _fixed(value: float | None, decimals: int) -> str:
    return "" if value is None else f"{value:z.{decimals}f}".replace("-", "−")


def _p_text(p: float | None, *, relation: bool = False) -> str:
    if p is not None and p < 0.001:
        return "< 0.001"
    return "" if p is None else f"{'= ' * relation}{p:.3f}"
