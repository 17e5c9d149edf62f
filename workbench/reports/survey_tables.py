"""The tables of a season: what was found, and how often the model errs.

Behind each row of figures are positions in the season's places.
"""

from collections.abc import Sequence

from workbench.agronomy.class_groups import ClassGroup
from workbench.agronomy.estimation import Figure
from workbench.agronomy.measures import MEASURES, SEVERITY, SHARE, Measure
from workbench.agronomy.outlook import Outlook, Side, latest_visit, pooled, side_of
from workbench.agronomy.season import Season
from workbench.agronomy.season_notes import Event
from workbench.agronomy.survey import Flag, place_title
from workbench.domain.i18n import tr
from workbench.domain.scale import Scale
from workbench.inference.card import ModelCard
from workbench.reports import columns
from workbench.reports.columns import Column
from workbench.reports.survey_words import BASIS_TITLES, change_text, estimate_text
from workbench.reports.table import NOT_MEASURED, Cell, Table

_BLOCK, _DATE = Column("block", tr("Block")), Column("date", tr("Date"))
_PHOTOS, _BASIS = Column("photos", tr("Photos counted")), Column("basis", tr("Basis"))
_SIDES = {Side.ABOVE: tr("above"), Side.UNCLEAR: tr("too close to tell"), Side.BELOW: tr("below")}


def latest_by_block(season: Season, outlook: Outlook) -> Table:
    measure, threshold = outlook.measure, outlook.threshold
    header = [_BLOCK, _DATE, _PHOTOS, Column(measure.id, measure.column_title)]
    changed = any(each.change for each in outlook.blocks)
    header += [Column("change", tr("Change")), Column("since", tr("Since"))] if changed else []
    header += [] if threshold is None else [Column("threshold", tr("Action threshold"))]
    rows = []
    for each in outlook.blocks:
        row: list[Cell] = [*map(place_title, each.place), each.figure.photos]
        row.append(_text(each.figure, measure))
        if changed:
            row += [change_text(each.change, measure), each.change.since if each.change else ""]
        if threshold is not None:
            raw = tr("above, unsure") if each.figure.value > threshold else tr("below, unsure")
            row.append(raw if each.figure.low is None else _SIDES[side_of(each.figure, threshold)])
        rows.append([*row, BASIS_TITLES[each.figure.basis]])
    behind = [season.positions_of(each.place) for each in outlook.blocks]
    return Table([*header, _BASIS], rows, photos=behind, text_columns=2)


def by_block_and_date(season: Season, group: ClassGroup, scale: Scale | None = None) -> Table:
    figures = {m: season.figures(group.name, m, lambda place: place) for m in group.measures}
    header = [_BLOCK, _DATE, _PHOTOS, Column("left_out", tr("Left out"))]
    header += [Column("checked", tr("Judged")), *_measure_columns(group.measures, scale), _BASIS]
    left_out, rows = season.flagged(~Flag(0)), []
    for place in season.places:
        own = {measure: each.get(place) for measure, each in figures.items()}
        share = own[SHARE]
        counts = (
            (share.photos, left_out[place], share.checked) if share else (0, left_out[place], 0)
        )
        rows.append([*map(place_title, place), *counts, *_measure_cells(own, scale)])
    return Table(header, rows, photos=[[n] for n in range(len(rows))], text_columns=2)


def latest_by_class(
    season: Season, groups: Sequence[ClassGroup], scale: Scale | None = None
) -> Table:
    measures = [m for m in MEASURES if any(m in group.measures for group in groups)]
    latest, rows = latest_visit(season), []
    for group in groups:
        own = {measure: pooled(season, group.name, measure, latest) for measure in measures}
        rows.append([group.title, *_measure_cells(own, scale)])
    return Table([columns.CLASS, *_measure_columns(measures, scale), _BASIS], rows)


def diary(events: Sequence[Event]) -> Table:
    header = [_DATE, Column("kind", tr("Kind")), _BLOCK, Column("note", tr("Note"))]
    rows = [[str(e.day), e.kind.label, e.block or tr("All blocks"), e.text] for e in events]
    return Table(header, rows, text_columns=4)


def reliability(card: ModelCard) -> Table:
    header = [
        columns.CLASS,
        Column("boxes_missed", tr("Boxes missed")),
        Column("wrong_detections", tr("Finds that were wrong")),
        Column("photos_missed", tr("Photos with it that were missed")),
        Column("false_alarms", tr("False alarms on photos without it")),
    ]
    by_class = card.tested.classes if card.tested else ()
    rows = [
        [
            name,
            out_of(counts.boxes_missed, counts.boxes),
            out_of(counts.finds_wrong, counts.finds),
            out_of(counts.photos_missed, counts.photos_with),
            out_of(counts.photos_flagged, counts.photos_without),
        ]
        for name, counts in zip(card.classes, by_class, strict=False)
    ]
    return Table(header, rows)


def out_of(part: int, whole: int) -> str:
    if not whole:
        return NOT_MEASURED
    share = f"{part / whole:.0%}"
    return tr("{part} of {whole} ({share})", part=f"{part:,}", whole=f"{whole:,}", share=share)


def _measure_columns(measures: Sequence[Measure], scale: Scale | None) -> list[Column]:
    header = [Column(measure.id, measure.column_title) for measure in measures]
    if scale and SEVERITY in measures:
        header.append(Column("scale_class", tr("Its class on your scale")))
    return header


def _measure_cells(figures: dict[Measure, Figure | None], scale: Scale | None) -> list[Cell]:
    """And last, their basis."""
    cells: list[Cell] = [_text(figure, measure) for measure, figure in figures.items()]
    if scale and SEVERITY in figures:
        severity = figures[SEVERITY]
        cells.append(scale.name_of(severity.value) if severity else "")
    bases = dict.fromkeys(BASIS_TITLES[each.basis] for each in figures.values() if each)
    return [*cells, next(iter(bases)) if len(bases) == 1 else "; ".join(bases)]


def _text(figure: Figure | None, measure: Measure) -> str:
    return estimate_text(figure, decimals=measure.decimals)
