"""The report of a season or of one survey. Its first page stands alone."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, islice, zip_longest
from pathlib import Path

from workbench.agronomy.measures import INCIDENCE, SEVERITY, Tally
from workbench.agronomy.outlook import (
    Outlook,
    latest_visit,
    main_measure,
    outlook,
    ranked_groups,
)
from workbench.agronomy.season import At
from workbench.agronomy.survey import UNKNOWN, place_title
from workbench.domain.i18n import tr, tr_n
from workbench.imaging.decode import UnreadablePhoto
from workbench.inference import batch, outputs
from workbench.inference.results import Results
from workbench.reports import survey_tables
from workbench.reports import survey_words as words
from workbench.reports.document import Chart, Document, Part, Pictures, Text, signed, write_document
from workbench.reports.ranking_chart import height_for
from workbench.reports.survey_charts import draw_blocks, draw_curves
from workbench.reports.survey_map import draw_map

_HEADLINES, _WORST_BLOCKS, _PICTURES = 3, 5, 4
"""On the first page."""
_MAX_BARS, _MAX_ROWS, _MAX_PROBLEMS = 12, 20, 30
_PICTURE_EDGE = 640


def write_report(results: Results, folder: Path) -> None:
    write_document(document_of(results), folder)


def write_files(results: Results, out: Path) -> None:
    """The report and its figures. Any other results of a survey in `out` stay."""
    names = [outputs.SURVEY, outputs.REPORT, outputs.PDF]
    with batch.replacing_files(out, names, keep_earlier=True) as staging:
        outputs.write_figures(staging / outputs.SURVEY, results.season)
        write_report(results, staging)


def headlines(results: Results) -> list[Outlook]:
    """Of the findings with an action threshold, and then of the commonest."""
    season, notes = results.season, results.notes
    ranked = ranked_groups(season)
    single = [group for group in ranked if group.is_finding and len(group.members) == 1]
    watched = [group for group in ranked if group.name in notes.thresholds]
    chosen = list(dict.fromkeys([*watched, *(single or ranked)]))[: max(_HEADLINES, len(watched))]
    return [outlook(season, group, main_measure(season, group, notes), notes) for group in chosen]


def document_of(results: Results) -> Document:
    site = results.notes.signature.site or results.origins[-1].title
    outlooks = headlines(results)
    return Document(
        title=tr("Survey: {title}", title=site),
        first_page=list(_first_page(results, outlooks)),
        rest=[*_details(results, outlooks), *_methods(results)],
    )


def summary(results: Results) -> list[str]:
    """The first page's sentences."""
    season, outlooks = results.season, headlines(results)
    sentences = [
        words.left_out(season, latest_visit(season)),
        *(words.conclusion(season, each) for each in outlooks),
        words.certainty(results, [each.overall for each in outlooks if each.overall]),
        *words.cautions(results),
    ]
    return list(filter(None, sentences))


def _first_page(results: Results, outlooks: Sequence[Outlook]) -> Iterator[Part]:
    season, signature = results.season, results.notes.signature
    latest = latest_visit(season)
    if not latest:
        yield Text(tr("There are no photos to give figures for."), "warning")
        yield Text(" ".join(words.cautions(results)), "muted")
        return
    yield Text(
        tr(
            "Latest visit: {date}. {photos} in {blocks}.",
            date=words.visit_title(latest),
            photos=tr_n("{count} photo", "{count} photos", len(season.photos_at(latest))),
            blocks=tr_n("{count} block", "{count} blocks", len({place.block for place in latest})),
        ),
        "muted",
    )
    if left_out := words.left_out(season, latest):
        yield Text(left_out, "warning")
    for each in outlooks:
        yield Text(words.conclusion(season, each), "verdict")
    findings = sum(g.is_finding and len(g.members) == 1 for g in season.groups.values())
    if (others := findings - len(outlooks)) > 0:
        text = tr_n(
            "{count} more class is on page 2.", "{count} more classes are on page 2.", others
        )
        yield Text(text, "muted")
    if len(outlooks[0].blocks) > 1:
        yield Text(tr("The worst blocks"), "heading")
        yield _block_chart(results, outlooks[0], _WORST_BLOCKS)
    figures = [each.overall for each in outlooks if each.overall]
    if sentences := [*filter(None, [words.certainty(results, figures)]), *words.cautions(results)]:
        yield Text(tr("How sure is this?"), "heading")
        yield Text(" ".join(sentences))
    if pictures := _pictures(results, outlooks):
        yield pictures
    yield from signed(signature)


def _block_chart(results: Results, of: Outlook, most: int) -> Chart:
    draw = partial(draw_blocks, results.season, of, results.colour_of(of.group.name))
    title = tr("By block: {name}", name=of.group.title)
    return Chart(title, draw, height_for(min(len(of.blocks), most)))


def _pictures(results: Results, outlooks: Sequence[Outlook]) -> Pictures | None:
    """For each class in turn, the photos that show it most."""
    season = results.season
    latest = season.photos_at(latest_visit(season))
    counted = [at for at in latest if not season.surveys[at[0]].left_out[at[1]]]

    def showing(group: str) -> list[At]:
        def amount(at: At) -> tuple[float, float]:
            survey = season.surveys[at[0]]
            if group not in survey.groups.positions:
                return 0, 0
            own = survey.tallies_of(at[1])[survey.groups.positions[group]]
            return own[Tally.BOXES] and own[Tally.AREA], own[Tally.BOXES]

        ranked = sorted(counted, key=amount, reverse=True)[: 3 * _PICTURES]
        return [at for at in ranked if amount(at)[1]]

    in_turn = chain.from_iterable(zip_longest(*(showing(each.group.name) for each in outlooks)))
    candidates = dict.fromkeys([*filter(None, in_turn), *counted[:_PICTURES]])

    def readable() -> Iterator[At]:
        return (at for at in candidates if results.detections(at).path.is_file())

    captioned = []
    for at in islice(readable(), _PICTURES):
        photo = season.photo(at)
        with suppress(UnreadablePhoto):
            found = results.picture(at, _PICTURE_EDGE, captioned=True)
            captioned.append(
                (found, f"{place_title(photo.block)}: {photo.name.rpartition('/')[2]}")
            )
    return Pictures(captioned) if captioned else None


def _details(results: Results, outlooks: Sequence[Outlook]) -> Iterator[Part]:
    season, notes = results.season, results.notes
    if not (latest := latest_visit(season)):
        return
    yield Text(tr("All classes at the latest visit"), "heading")
    yield survey_tables.latest_by_class(season, ranked_groups(season), results.scale)
    if advice := words.incidence_advice(season):
        yield Text(advice, "muted")
    on_map = season.located(latest) if notes.signature.positions else []
    for each in (each for each in outlooks if each.blocks):
        group, table = each.group, survey_tables.latest_by_block(season, each)
        yield Text(tr("By block: {name}", name=group.title), "heading")
        if len(each.blocks) > (_WORST_BLOCKS if each is outlooks[0] else 1):
            yield _block_chart(results, each, _MAX_BARS)
        yield table.first(_MAX_ROWS)
        if len(table.cells) > _MAX_ROWS:
            yield Text(tr("The other blocks are in survey.csv."), "muted")
        if len(season.visits.keys() - {UNKNOWN}) > 1:
            title = tr("Over the season: {name}", name=group.title)
            yield Text(title, "heading")
            yield Chart(title, partial(draw_curves, season, each, notes.events), 3.2)
        if on_map and (each is outlooks[0] or group.name in notes.thresholds):
            title = tr("Map: {name}, {date}", name=group.title, date=words.visit_title(latest))
            yield Text(title, "heading")
            colour = results.colour_of(group.name)
            yield Chart(title, partial(draw_map, season, on_map, group, colour), 4.6)
    if notes.events:
        yield Text(tr("Sprays and growth stages"), "heading")
        yield survey_tables.diary(notes.events)


def _methods(results: Results) -> Iterator[Part]:
    season = results.season
    measures = {measure for group in season.groups.values() for measure in group.measures}
    sentences = [
        tr(
            "The unit is the photo, and photos without findings count. A box is one object as the "
            "model was taught it, such as a leaf, a bunch or a lesion."
        )
    ]
    if INCIDENCE in measures:
        sentences.append(
            tr(
                "Incidence is the diseased organs, as a share of the organs of that name that were "
                "seen; each counts once."
            )
        )
    if SEVERITY in measures:
        sentences.append(
            tr(
                "Severity is the share of an organ's visible area that lesions cover. Its mean is "
                "over all organs, the healthy ones too."
            )
        )
    yield Text(tr("Methods"), "heading")
    yield Text(" ".join(sentences))
    yield Text(
        tr(
            "A test record corrects the model's count as Rogan and Gladen's method does. A spot "
            "check is a random sample of the photos, judged by a person; it corrects the count by "
            "a regression estimator. A block with few judged photos borrows the model's errors "
            "from the others. The intervals take each photo for an independent sample of its "
            "block. No interval makes up for photographing only the plants that looked sick."
        )
    )
    if len(season.visits) > 1 and (left_out := words.left_out(season, season.places)):
        yield Text(tr("Over the whole season: {sentence}", sentence=left_out))
    yield Text(tr("The model's errors"), "heading")
    models = {(each.model, each.card.tested, each.thresholds): each for each in results.origins}
    for origin in reversed(models.values()):
        yield Text(words.describe_model(origin))
        if origin.card.tested:
            yield survey_tables.reliability(origin.card)
    if problems := [problem for each in results.origins for problem in each.problems]:
        yield Text(tr("Problems with some files"), "heading")
        lines = list(map(str, problems[:_MAX_PROBLEMS]))
        if more := len(problems) - len(lines):
            lines.append(tr_n("And {count} more.", "And {count} more.", more))
        yield Text("\n".join(lines), "muted")
