"""A survey's tables, its map and its trend, and the report that holds them."""

from collections.abc import Callable, Sequence
from datetime import date
from functools import cache, partial
from pathlib import Path

from workbench.agronomy.survey import DENSITY, INCIDENCE, SHARE, UNITS, UNKNOWN, Estimate, Survey
from workbench.domain.words import counted, points
from workbench.inference.batch import Summary
from workbench.inference.card import ModelCard
from workbench.reports.pages import write_page
from workbench.reports.report_item import ReportItem
from workbench.reports.survey_charts import draw_blocks, draw_map, draw_trend
from workbench.reports.table import NOT_MEASURED, Cell, Table

_TITLES = {
    SHARE: "Photos showing it (%)",
    DENSITY: "Boxes per photo",
    INCIDENCE: "Incidence (% of boxes)",
}


def findings(survey: Survey, **grouping: bool) -> Table:
    measures = [SHARE, DENSITY, *[INCIDENCE] * any(survey.healthy)]
    trained = any(photo.trained for photo in survey.photos)
    order = {kind: n for n, (kind, _) in enumerate(survey.kinds)}
    cells = sorted(survey.cells(**grouping), key=lambda cell: order[cell.kind])
    summed = dict(survey.kinds)
    rows: list[list[Cell]] = [
        [
            *(cell.kind, cell.block, cell.day, len(cell.photos)),
            *[cell.trained] * trained,
            *(_with_interval(cell.estimates.get(name), 2 * (name == DENSITY)) for name in measures),
        ]
        for cell in cells
    ]
    behind = [
        [n for n in cell.photos if summed[cell.kind] @ survey.photos[n].counts] for cell in cells
    ]
    header = ["Class", "Block", "Date", "Photos examined", *["Trained on"] * trained]
    return Table([*header, *(_TITLES[name] for name in measures)], rows, photos=behind, words=3)


def reliability(card: ModelCard) -> Table:
    header = ["Class", "Boxes missed", "Finds that were wrong", "Photos with it that were missed"]
    rows: list[list[Cell]] = [
        [
            *(name, _out_of(r.boxes_missed, r.boxes), _out_of(r.finds_wrong, r.finds)),
            *(_out_of(r.photos_missed, r.photos_with), _out_of(r.photos_flagged, r.photos_without)),
        ]
        for name, r in zip(card.classes, card.tested.classes if card.tested else (), strict=False)
    ]
    return Table([*header, "False alarms on photos without it"], rows)


def reliability_in_words(summary: Summary) -> str:
    card, tested = summary.card, summary.card.tested
    if tested is None:
        return "How often this model errs is not measured: its project had no photos to test it on."
    side = "test photo" if tested.split == "test" else "validation photo"
    text = (
        f"On {counted(tested.photos, side)} that it had not learned from, at a confidence of "
        f"{card.threshold:.0%}, the model erred as follows (mAP50 {points(tested.map50)}). "
        "The survey is not corrected for these errors."
    )
    if tested.split != "test":
        text += " These photos also chose the model, so it will err more often."
    if summary.confidence != card.threshold:
        text += f" This survey used {summary.confidence:.0%}, so its rates differ."
    return text


Makers = dict[str, Callable[[], ReportItem]]


def tables(summary: Summary) -> Makers:
    about = "Brackets are 95% intervals. A double click opens the photos that show it."
    ways = {
        "By block and date": (True, True),
        "By block": (True, False),
        "By date": (False, True),
        "In all": (False, False),
    }

    def make(title: str) -> ReportItem:
        by_block, by_day = ways[title]
        return ReportItem(title, about, findings(summary.survey, by_block=by_block, by_day=by_day))

    return {title: partial(make, title) for title in ways}


def trust(summary: Summary) -> Makers:
    title = "The model's errors"
    return {
        title: lambda: ReportItem(title, reliability_in_words(summary), reliability(summary.card))
    }


def charts(summary: Summary) -> Makers:
    """Those that have something to show."""
    survey, whiskers = summary.survey, "Whiskers are 95% intervals."
    diseases = [kind for kind, summed in survey.kinds if not summed @ survey.healthy]
    main = diseases or survey.classes[:1]
    measures = [("By block", SHARE), ("Counts by block", DENSITY)]
    if all(dict(survey.kinds)[main[0]] @ photo.counts for photo in survey.photos):
        del measures[0]  # Fruit is in every photo, so each block would stand at 100%.
    drawn = {
        f"{title}: {main[0]}": (whiskers, partial(draw_blocks, survey, main[0], measure))
        for title, measure in measures
    }
    if located := sum(photo.position is not None for photo in survey.photos):
        about = f"{counted(located, 'photo')} with a GPS position. A larger dot has more boxes."
        drawn["Map"] = about, partial(draw_map, survey)
    if len({photo.day for photo in survey.photos} - {UNKNOWN}) > 1:
        drawn |= {f"Trend: {kind}": (whiskers, partial(draw_trend, survey, kind)) for kind in main}
    table = cache(lambda: findings(survey))

    def make(title: str) -> ReportItem:
        return ReportItem(title, drawn[title][0], table(), drawn[title][1])

    return {title: partial(make, title) for title in drawn}


def write_report(summary: Summary, target: Path, *, title: str, model: str) -> None:
    survey = summary.survey
    write_page(
        target,
        "survey.html",
        title=title,
        model=model,
        today=date.today(),
        summary=summary,
        examined=counted(len(survey.photos), "photo"),
        headlines=_headlines(survey),
        trained=sum(photo.trained for photo in survey.photos),
        charts=[make() for make in charts(summary).values()] if survey.photos else [],
        findings=findings(survey),
        has_incidence=any(survey.healthy),
        reliability=reliability(summary.card),
        reliability_in_words=reliability_in_words(summary),
    )


def _headlines(survey: Survey) -> Sequence[str]:
    summed = dict(survey.kinds)
    cells = [
        c for c in survey.cells(by_block=False, by_day=False) if not summed[c.kind] @ survey.healthy
    ]
    return [
        f"{cell.kind}: in {_with_interval(cell.estimates[SHARE], 0, '%')} of photos, "
        f"with {_with_interval(cell.estimates[DENSITY], 2)} {UNITS[DENSITY]}."
        for cell in sorted(cells, key=lambda cell: -cell.estimates[SHARE].value)
    ]


def _with_interval(estimate: Estimate | None, decimals: int, unit: str = "") -> str:
    if estimate is None:
        return ""
    value = f"{estimate.value:.{decimals}f}{unit}"
    if estimate.low is None:
        return value
    return f"{value} ({estimate.low:.{decimals}f} to {estimate.high:.{decimals}f})"


def _out_of(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,} ({part / whole:.0%})" if whole else NOT_MEASURED
