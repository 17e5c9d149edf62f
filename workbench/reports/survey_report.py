"""A survey's items for the Deploy page, and the report that holds them."""

from collections.abc import Sequence
from datetime import date
from functools import cache, partial
from pathlib import Path

from workbench.agronomy.measures import DENSITY, INCIDENCE, SEVERITY, SHARE
from workbench.agronomy.survey import UNKNOWN, Cell, Survey
from workbench.domain.classes import ClassKind
from workbench.domain.i18n import tr, tr_n
from workbench.domain.words import format_score
from workbench.inference.batch import Summary
from workbench.reports import survey_tables
from workbench.reports.pages import write_page
from workbench.reports.report_item import LazyItem, ReportItem
from workbench.reports.style import Draw
from workbench.reports.survey_charts import draw_blocks, draw_map, draw_trend
from workbench.reports.survey_tables import estimate_text


def tables(summary: Summary) -> list[LazyItem]:
    survey = summary.survey
    about = tr("Brackets are 95% intervals. A double click opens the photos that show it.")
    if advice := incidence_advice(survey):
        about = f"{about} {advice}"

    def offer(item_id: str, title: str, *, by_block: bool, by_day: bool) -> LazyItem:
        def make() -> ReportItem:
            table = survey_tables.findings(survey, summary.scale, by_block=by_block, by_day=by_day)
            return ReportItem(id=item_id, title=title, about=about, table=table)

        return LazyItem(item_id, title, make)

    return [
        offer("by_block_and_date", tr("By block and date"), by_block=True, by_day=True),
        offer("by_block", tr("By block"), by_block=True, by_day=False),
        offer("by_date", tr("By date"), by_block=False, by_day=True),
        offer("in_all", tr("In all"), by_block=False, by_day=False),
    ]


def model_errors(summary: Summary) -> list[LazyItem]:
    item = ReportItem(
        id="model_errors",
        title=tr("The model's errors"),
        about=_describe_reliability(summary),
        table=survey_tables.reliability(summary.card),
    )
    return [LazyItem(item.id, item.title, lambda: item)]


def charts(summary: Summary) -> list[LazyItem]:
    """Those that have something to show."""
    survey, whiskers = summary.survey, tr("Whiskers are 95% intervals.")
    table = cache(partial(survey_tables.findings, survey, summary.scale))
    offered = []

    def offer(item_id: str, title: str, about: str, draw: Draw) -> None:
        def make() -> ReportItem:
            return ReportItem(id=item_id, title=title, about=about, table=table(), draw=draw)

        offered.append(LazyItem(item_id, title, make))

    groups = [group for group in survey.groups if group.is_finding] or survey.groups[:1]
    main = groups[0]
    if main.has_severity:
        title = tr("Severity by block: {name}", name=main.title)
        offer("severity_by_block", title, whiskers, partial(draw_blocks, survey, main, SEVERITY))
    if main.has_incidence:
        title = tr("Incidence by block: {name}", name=main.title)
        offer("incidence_by_block", title, whiskers, partial(draw_blocks, survey, main, INCIDENCE))
    # Fruit is in every photo, so each block would stand at 100%.
    if not all(main.members @ photo.counts for photo in survey.photos):
        title = tr("By block: {name}", name=main.title)
        offer("share_by_block", title, whiskers, partial(draw_blocks, survey, main, SHARE))
    title = tr("Counts by block: {name}", name=main.title)
    offer("density_by_block", title, whiskers, partial(draw_blocks, survey, main, DENSITY))
    if located := sum(photo.position is not None for photo in survey.photos):
        about = tr_n(
            "{count} photo with a GPS position. A larger dot has more boxes.",
            "{count} photos with a GPS position. A larger dot has more boxes.",
            located,
        )
        offer("map", tr("Map"), about, partial(draw_map, survey))
    if len({photo.day for photo in survey.photos} - {UNKNOWN}) > 1:
        for n, group in enumerate(groups):
            title = tr("Trend: {name}", name=group.title)
            offer(f"trend_{n}", title, whiskers, partial(draw_trend, survey, group))
    return offered


def incidence_advice(survey: Survey) -> str:
    """How to get incidence, where the classes are mere objects or none of them is healthy."""
    kinds = {role.kind for role in survey.roles}
    if survey.has_incidence or not kinds & {ClassKind.OBJECT, ClassKind.DISEASED}:
        return ""
    return tr(
        "For incidence, box whole leaves or fruit, the healthy ones too. On the Label page, edit "
        "each class and say whether it is a diseased or a healthy organ. Then write the model file "
        "again, and repeat the survey."
    )


def write_report(summary: Summary, target: Path, *, title: str, model: str) -> None:
    survey = summary.survey
    write_page(
        target,
        "survey.html",
        title=title,
        model=model,
        today=date.today(),
        summary=summary,
        examined=len(survey.photos),
        confidence=_span(summary.thresholds),
        headlines=_headlines(survey),
        trained=sum(photo.trained for photo in survey.photos),
        charts=[each.make() for each in charts(summary)] if survey.photos else [],
        findings=survey_tables.findings(survey, summary.scale),
        has_incidence=survey.has_incidence,
        has_severity=bool(survey.segmented),
        incidence_advice=incidence_advice(survey),
        reliability=survey_tables.reliability(summary.card),
        reliability_in_words=_describe_reliability(summary),
    )


def _describe_reliability(summary: Summary) -> str:
    card, tested = summary.card, summary.card.tested
    if tested is None:
        return tr(
            "How often this model errs is not measured: its project had no photos to test it on."
        )
    if tested.split == "test":
        photos = tr_n("{count} test photo", "{count} test photos", tested.photos)
    else:
        photos = tr_n("{count} validation photo", "{count} validation photos", tested.photos)
    sentences = [
        tr(
            "On {photos} that it had not learned from, at a confidence of {confidence}, the model "
            "erred as follows (mAP50 {score}). The survey is not corrected for these errors.",
            photos=photos,
            confidence=_span(card.class_thresholds),
            score=format_score(tested.map50),
        )
    ]
    if tested.split != "test":
        sentences.append(tr("These photos also chose the model, so it will err more often."))
    if summary.thresholds != card.class_thresholds:
        used = f"{summary.confidence:.0%}"
        sentences.append(tr("This survey used {confidence}, so its rates differ.", confidence=used))
    return " ".join(sentences)


def _span(thresholds: Sequence[float]) -> str:
    low, high = f"{min(thresholds):.0%}", f"{max(thresholds):.0%}"
    return low if low == high else tr("{low} to {high} (by class)", low=low, high=high)


def _headlines(survey: Survey) -> list[str]:
    cells = [cell for cell in survey.cells(by_block=False, by_day=False) if cell.group.is_finding]
    return list(map(_headline, sorted(cells, key=lambda cell: -cell.estimates[SHARE].value)))


def _headline(cell: Cell) -> str:
    sentences = [
        tr(
            "{name}: in {share} of photos, with {density} boxes per photo.",
            name=cell.group.title,
            share=estimate_text(cell.estimates[SHARE], decimals=0, unit="%"),
            density=estimate_text(cell.estimates[DENSITY], decimals=2),
        )
    ]
    if incidence := cell.estimates.get(INCIDENCE):
        share = estimate_text(incidence, decimals=0, unit="%")
        sentences.append(tr("Incidence is {share}.", share=share))
    if severity := cell.estimates.get(SEVERITY):
        share = estimate_text(severity, decimals=1, unit="%")
        sentences.append(tr("Mean severity is {share}.", share=share))
    return " ".join(sentences)
