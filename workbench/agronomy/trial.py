"""A field trial: plots, each with a treatment and a replicate. The plot is the unit."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from statistics import fmean
from typing import NamedTuple

import numpy as np

from workbench.agronomy.anova import Anova, anova, letters
from workbench.domain.boxes import Floats
from workbench.domain.errors import UserError
from workbench.domain.i18n import tr

AUDPC = "AUDPC"
MAX_TREATMENTS, MAX_REPLICATES, MAX_DATES = 100, 200, 100

When = date | float | None
"""A date, a number of days, or nothing where a trial was scored once."""


class Layout(StrEnum):
    BLOCKS = "blocks"
    RANDOM = "random"

    @property
    def label(self) -> str:
        return tr("Randomised blocks") if self == Layout.BLOCKS else tr("Fully random")


class Transformation(StrEnum):
    NONE = "none"
    ARCSINE = "arcsine"
    SQRT = "sqrt"
    LOG = "log"

    @property
    def label(self) -> str:
        return {
            Transformation.NONE: tr("No transformation"),
            Transformation.ARCSINE: tr("Arcsine of the square root, for percentages"),
            Transformation.SQRT: tr("Square root of x + 0.5, for counts"),
            Transformation.LOG: tr("Logarithm of x + 1, for patchy counts"),
        }[self]

    def of(self, values: Floats) -> Floats:
        match self:
            case Transformation.ARCSINE:
                return np.degrees(np.arcsin(np.sqrt(values / 100)))
            case Transformation.SQRT:
                return np.sqrt(values + 0.5)
            case Transformation.LOG:
                return np.log10(values + 1)
        return values


class Plot(NamedTuple):
    treatment: str
    replicate: str
    name: str = ""
    """Where it has one of its own."""


class PlotScore(NamedTuple):
    plot: Plot
    when: When
    value: float | None
    """None for a plot that is listed, and was not scored."""


@dataclass(frozen=True, eq=False)
class Trial:
    plots: Sequence[Plot]
    dates: Sequence[When]
    values: Floats
    """Plots × dates. NaN is missing."""
    unit: str = ""
    notes: Sequence[str] = ()
    """These two are for people: what was scored, and what else there is to know of the scores."""
    averaged: int = 0
    """How many of the values are the mean of several scores."""

    @classmethod
    def of(cls, scores: Sequence[PlotScore], unit: str = "", notes: Sequence[str] = ()) -> "Trial":
        cells = defaultdict[tuple[Plot, When], list[float]](list)
        for plot, when, value in scores:
            if value is not None:
                cells[plot, when].append(value)
        plots = {plot: n for n, plot in enumerate(dict.fromkeys(each.plot for each in scores))}
        dates = {when: n for n, when in enumerate(sorted({when for _, when in cells}, key=day_of))}
        treatments = Counter(plot.treatment for plot in plots)
        if len(treatments) < 2 or not dates:
            raise UserError(tr("A trial needs scores for at least two treatments."))
        replicates = max(treatments.values())
        if (
            len(treatments) > MAX_TREATMENTS
            or replicates > MAX_REPLICATES
            or len(dates) > MAX_DATES
        ):
            raise UserError(
                tr(
                    "A trial can have up to {treatments} treatments, {replicates} replicates and "
                    "{dates} dates; check that the columns are the right ones.",
                    treatments=MAX_TREATMENTS,
                    replicates=MAX_REPLICATES,
                    dates=MAX_DATES,
                )
            )
        values = np.full((len(plots), len(dates)), np.nan)
        for (plot, when), own in cells.items():
            values[plots[plot], dates[when]] = fmean(own)
        return cls(
            list(plots), list(dates), values, unit, notes, sum(len(v) > 1 for v in cells.values())
        )

    @property
    def treatments(self) -> list[str]:
        return list(dict.fromkeys(plot.treatment for plot in self.plots))

    @property
    def layout(self) -> Layout:
        """Blocks, unless no replicate has more than one treatment."""
        pairs = {(plot.treatment, plot.replicate) for plot in self.plots}
        crossed = len({replicate for _, replicate in pairs}) < len(pairs)
        named = all(plot.replicate for plot in self.plots)
        return Layout.BLOCKS if crossed and named else Layout.RANDOM

    @property
    def audpc(self) -> Floats:
        """Each plot's area under the disease progress curve; NaN if it lacks any date."""
        return np.asarray(np.trapezoid(self.values, list(map(day_of, self.dates))))


@dataclass(frozen=True)
class TreatmentMean:
    treatment: str
    plots: int
    mean: float
    """On the scale of the scores, whatever the transformation."""
    se: float | None
    """From the treatment's own plots."""
    letters: str
    efficacy: float | None
    """Abbott's, in percent. None for the control, and where that has no disease."""


@dataclass(frozen=True)
class Assessment:
    date: str
    """As the files have it."""
    means: Sequence[TreatmentMean]
    anova: Anova | None
    """Of the transformed scores."""
    transformation: Transformation
    missing: Sequence[Plot]


@dataclass(frozen=True)
class Analysis:
    trial: Trial
    control: str
    layout: Layout
    assessments: Sequence[Assessment]
    """One for each date, and last AUDPC's if there are several."""


def analyse(
    trial: Trial,
    control: str,
    layout: Layout | None = None,
    transformation: Transformation = Transformation.NONE,
) -> Analysis:
    names = {" ".join(name.split()).casefold(): name for name in trial.treatments}
    if (named := names.get(" ".join(control.split()).casefold())) is None:
        raise UserError(
            tr(
                "No treatment is called “{control}”; the control is one of: {names}.",
                control=control,
                names=", ".join(trial.treatments),
            )
        )
    if layout == Layout.BLOCKS and trial.layout != layout:
        raise UserError(tr("For randomised blocks, the treatments must share their replicates."))
    layout = layout or trial.layout
    if transformation != Transformation.NONE and np.nanmin(trial.values) < 0:
        raise UserError(tr("Some scores are below 0, and cannot be transformed."))
    if transformation == Transformation.ARCSINE and np.nanmax(trial.values) > 100:
        raise UserError(tr("Some scores are over 100; the arcsine is for percentages."))
    columns = [
        (date_text(when), values, transformation)
        for when, values in zip(trial.dates, trial.values.T, strict=True)
    ]
    if len(columns) > 1:  # An area is no percentage.
        is_angle = transformation == Transformation.ARCSINE
        columns.append((AUDPC, trial.audpc, Transformation.NONE if is_angle else transformation))
    assessments = [_assess(trial, named, layout, *column) for column in columns]
    return Analysis(trial, named, layout, assessments)


def day_of(when: When) -> float:
    return when.toordinal() if isinstance(when, date) else when or 0


def date_text(when: When) -> str:
    return "" if when is None else when.isoformat() if isinstance(when, date) else f"{when:g}"


def _assess(
    trial: Trial, control: str, layout: Layout, day: str, all_values: Floats, scale: Transformation
) -> Assessment:
    scored = np.isfinite(all_values)
    plots = [plot for plot, known in zip(trial.plots, scored, strict=True) if known]
    missing = _missing(trial, layout, plots)
    if not plots:
        return Assessment(day, [], None, scale, missing)
    present = {plot.treatment for plot in plots}
    names, values = [name for name in trial.treatments if name in present], all_values[scored]
    treatments = np.array([names.index(plot.treatment) for plot in plots])
    replicates = None
    if layout == Layout.BLOCKS:
        replicates = np.unique([plot.replicate for plot in plots], return_inverse=True)[1]
    plain, tested = (anova(each, treatments, replicates) for each in (values, scale.of(values)))
    own = [values[treatments == n] for n in range(len(names))]
    means = plain.means.round(10) + 0.0 if plain else np.array([each.mean() for each in own])
    if values.min() >= 0:  # A missing plot must not give disease to a treatment that has none.
        means = np.where([each.any() for each in own], means.clip(0), 0)
    marks = [""] * len(names)
    if tested and tested.least_differences is not None:
        marks = letters(tested.means, tested.least_differences)
    untreated = means[names.index(control)] if control in names else 0
    rows = [
        TreatmentMean(
            treatment=name,
            plots=len(each),
            mean=float(mean),
            se=float(each.std(ddof=1) / np.sqrt(len(each))) if len(each) > 1 else None,
            letters=mark,
            efficacy=100 * float(1 - mean / untreated)
            if untreated > 0 and name != control
            else None,
        )
        for name, each, mean, mark in zip(names, own, means, marks, strict=True)
    ]
    return Assessment(day, rows, tested, scale, missing)


def _missing(trial: Trial, layout: Layout, scored: Sequence[Plot]) -> list[Plot]:
    """Also those that a complete block would have, and that are listed nowhere."""
    known = set(scored)
    missing = [plot for plot in trial.plots if plot not in known]
    if layout == Layout.BLOCKS:
        listed = {plot[:2] for plot in trial.plots}
        replicates = dict.fromkeys(plot.replicate for plot in trial.plots)
        missing += [
            Plot(t, r) for t in trial.treatments for r in replicates if (t, r) not in listed
        ]
    return missing
