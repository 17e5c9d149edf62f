"""The tables of a survey: what was found, and how often the model errs."""

from workbench.agronomy.intervals import Estimate
from workbench.agronomy.measures import INCIDENCE, MEASURES, SEVERITY
from workbench.agronomy.survey import Survey, place_title
from workbench.domain.i18n import tr
from workbench.domain.scale import Scale
from workbench.inference.card import ModelCard
from workbench.reports import columns
from workbench.reports.columns import Column
from workbench.reports.table import NOT_MEASURED, Cell, Table


def findings(
    survey: Survey, scale: Scale | None = None, *, by_block: bool = True, by_day: bool = True
) -> Table:
    applies = {INCIDENCE: survey.has_incidence, SEVERITY: bool(survey.segmented)}
    measures = [each for each in MEASURES if applies.get(each, True)]
    any_trained = any(photo.trained for photo in survey.photos)
    header = [
        columns.CLASS,
        Column("block", tr("Block")),
        Column("date", tr("Date")),
        Column("photos", tr("Photos examined")),
    ]
    if any_trained:
        header.append(Column("trained", tr("Trained on")))
    header += [Column(measure.id, measure.column_title) for measure in measures]
    if scale and survey.segmented:
        header.append(Column("scale_class", tr("Its class on your scale")))
    cells = survey.cells(by_block=by_block, by_day=by_day)
    rows, photos = [], []
    for cell in sorted(cells, key=lambda cell: survey.groups.index(cell.group)):
        row: list[Cell] = [cell.group.title, place_title(cell.block), place_title(cell.day)]
        row.append(len(cell.photos))
        if any_trained:
            row.append(cell.trained)
        for measure in measures:
            row.append(estimate_text(cell.estimates.get(measure), decimals=measure.decimals))
        if scale and survey.segmented:
            severity = cell.estimates.get(SEVERITY)
            row.append(scale.name_of(severity.value) if severity else "")
        rows.append(row)
        photos.append([n for n in cell.photos if cell.group.members @ survey.photos[n].counts])
    return Table(header, rows, photos=photos, text_columns=3)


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


def estimate_text(estimate: Estimate | None, *, decimals: int, unit: str = "") -> str:
    """The value, and its interval in brackets."""
    if estimate is None:
        return ""
    value = f"{estimate.value:z.{decimals}f}{unit}"
    if estimate.low is None:
        return value
    low, high = f"{estimate.low:z.{decimals}f}", f"{estimate.high:z.{decimals}f}"
    return tr("{value} ({low} to {high})", value=value, low=low, high=high)


def out_of(part: int, whole: int) -> str:
    if not whole:
        return NOT_MEASURED
    share = f"{part / whole:.0%}"
    return tr("{part} of {whole} ({share})", part=f"{part:,}", whole=f"{whole:,}", share=share)
