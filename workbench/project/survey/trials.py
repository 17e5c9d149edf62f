"""Makes a trial of a season, whose blocks are its plots."""

import re
from collections.abc import Sequence
from datetime import date

from workbench.agronomy.class_groups import ClassGroup
from workbench.agronomy.estimation import Basis
from workbench.agronomy.measures import Measure
from workbench.agronomy.season import Season
from workbench.agronomy.survey import UNKNOWN, Flag
from workbench.agronomy.trial import Plot, PlotScore, Trial
from workbench.domain.errors import UserError
from workbench.domain.i18n import tr, tr_n
from workbench.project.exchange.trial_tables import PlotSheet, plot_key

_WORDS = "r|rep|replicate|replication|b|block|bloc|bloque"
_REPLICATE = rf"(?:{_WORDS})(?:\d+|[ ._-](?:\d+|[ivx]+|[a-z]))"
_TREATMENT_AND_REPLICATE = re.compile(rf"(.+?)[ ._-]+({_REPLICATE}|\d+)", re.I)


def trial_of(
    season: Season, group: ClassGroup, measure: Measure, sheet: PlotSheet | None = None
) -> Trial:
    """Without a `sheet`, the blocks' names tell treatment and replicate."""
    blocks = list(dict.fromkeys(place.block for place in season.places))
    plots = _from_names(blocks) if sheet is None else _from_sheet(blocks, sheet)
    visit_of = {place: day for day, places in season.visits.items() for place in places}
    figures = season.figures(
        group.name, measure, lambda p: (plots[p.block], visit_of[p]) if p.block in plots else None
    )
    days = {day for _, day in figures}
    if UNKNOWN in days and len(days) > 1:
        raise UserError(tr("Some of the trial's photos have no date; give their survey one."))
    listed = plots.values() if sheet is None else sheet.values()
    scores = [PlotScore(plot, None, None) for plot in listed] + [
        PlotScore(plot, None if day == UNKNOWN else date.fromisoformat(day), figure.value)
        for (plot, day), figure in figures.items()
    ]
    unit = tr("{name}: {measure}", name=group.title, measure=measure.column_title)
    notes = []
    if others := [block for block in blocks if block not in plots]:
        notes.append(
            tr("These blocks are no plots of the trial: {names}.", names=", ".join(others))
        )
    if left_out := sum(n for place, n in season.flagged(~Flag(0)).items() if place.block in plots):
        notes.append(tr_n("{count} photo is left out.", "{count} photos are left out.", left_out))
    if any(figure.basis == Basis.RAW for figure in figures.values()):
        notes.append(tr("The scores are the model's raw counts."))
    return Trial.of(scores, unit, notes)


def _from_sheet(blocks: Sequence[str], sheet: PlotSheet) -> dict[str, Plot]:
    """The sheet may leave out the folders above a plot's own, and the word “plot”."""
    plots = {}
    for block in blocks:
        parts = plot_key(block).split("/")
        names = ["/".join(parts[n:]) for n in range(len(parts))]
        names.append(re.sub(r"^plot[ _-]?", "", parts[-1]))
        if name := next((each for each in names if each in sheet), None):
            plots[block] = sheet[name]
    if not plots:
        raise UserError(
            tr(
                "No plot of the sheet is a block of the season; name them as the folders are, "
                "such as “{block}”.",
                block=blocks[0],
            )
        )
    return plots


def _from_names(blocks: Sequence[str]) -> dict[str, Plot]:
    """`Copper/R1`, `R1/Copper` or `Copper R1`."""
    plots, treatments, replicates = {}, dict[str, str](), dict[str, str]()
    for block in blocks:
        *_, above, own = "", *block.split("/")
        joined = _TREATMENT_AND_REPLICATE.fullmatch(own)
        if above and re.fullmatch(_REPLICATE, own, re.I):
            names = above, own
        elif re.fullmatch(_REPLICATE, above, re.I):
            names = own, above
        elif joined and (not above or not joined[2].isdigit()):
            names = joined[1], joined[2]
        elif above:
            names = above, own
        else:
            continue
        treatment, replicate = names
        number = re.sub(rf"^({_WORDS})[ ._-]?(?=\d)", "", plot_key(replicate))
        plots[block] = Plot(
            treatments.setdefault(plot_key(treatment), treatment),
            replicates.setdefault(number, replicate),
        )
    if not plots:
        raise UserError(
            tr(
                "The blocks' names do not tell treatment and replicate. Put the photos in folders "
                "such as Copper/R1, or give a plot sheet with the columns plot, treatment and "
                "replicate."
            )
        )
    return plots
