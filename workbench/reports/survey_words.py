"""A season's figures in sentences, for the page and the report."""

import re
from collections.abc import Iterable, Sequence
from os.path import commonprefix

from workbench.agronomy.estimation import Basis, Figure
from workbench.agronomy.intervals import Estimate
from workbench.agronomy.measures import DENSITY, INCIDENCE, SEVERITY, SHARE, Measure
from workbench.agronomy.outlook import Change, Outlook, Side, latest_visit, pooled, side_of
from workbench.agronomy.season import Place, Season
from workbench.agronomy.survey import UNKNOWN, Flag, place_title
from workbench.domain.classes import ClassKind
from workbench.domain.i18n import tr, tr_n
from workbench.domain.words import format_score
from workbench.inference.results import Origin, Results

FLAG_TITLES = {
    Flag.TRAINED_ON: tr("the model trained on it"),
    Flag.BLURRED: tr("blurred"),
    Flag.UNLIKE_TRAINING: tr("unlike the training photos"),
    Flag.NO_ORGAN: tr("no leaf or other organ was seen"),
    Flag.BURST: tr("repeats the photo before"),
}
BASIS_TITLES = {
    Basis.RAW: tr("raw count"),
    Basis.RECORD: tr("test record"),
    Basis.BOTH: tr("test record and spot check"),
    Basis.SPOT_CHECK: tr("spot check"),
}
_WORST_BLOCKS, _LONG_NAME = 3, 24


def estimate_text(
    estimate: Estimate | None, *, decimals: int, unit: str = "", sign: str = ""
) -> str:
    """The value, and its interval in brackets."""
    if estimate is None:
        return ""
    if not decimals and 0 < abs(estimate.value) < 1:  # A trace of disease never reads as none.
        decimals = 1
    value, low, high = (
        f"{each or 0:{sign}z.{decimals}f}".replace("-", "−")
        for each in (estimate.value, estimate.low, estimate.high)
    )
    if estimate.low is None:
        return value + unit
    return tr("{value} ({low} to {high})", value=value + unit, low=low, high=high)


def figure_text(figure: Estimate | None, measure: Measure) -> str:
    return estimate_text(figure, decimals=measure.decimals, unit="%" * measure.bounded)


def change_text(change: Change | None, measure: Measure) -> str:
    return estimate_text(change.by if change else None, decimals=measure.decimals, sign="+")


def level_text(level: float, measure: Measure) -> str:
    return f"{level:g}{'%' * measure.bounded}"


def visit_title(places: Sequence[Place]) -> str:
    first, last = min(place.day for place in places), max(place.day for place in places)
    if first == UNKNOWN:
        return tr("date not known")
    return first if first == last else tr("{first} to {last}", first=first, last=last)


def block_titles(season: Season) -> dict[str, str]:
    """For where room is short. Long names lose the beginning that all share, but its last word."""
    titles = {place.block: place_title(place.block) for place in season.places}
    if len(titles) < 2 or max(map(len, titles.values())) <= _LONG_NAME:
        return titles
    shared = re.match(r"(.*[ /])\S+[ /]", commonprefix(list(titles.values())))  # noqa: RUF071
    return {block: title[len(shared[1]) if shared else 0 :] for block, title in titles.items()}


def how_much(name: str, figure: Figure, measure: Measure) -> str:
    values = {"name": name, "figure": figure_text(figure, measure)}
    sentence = {
        SHARE: tr("{name}: in {figure} of the photos.", **values),
        DENSITY: tr("{name}: {figure} per photo.", **values),
        INCIDENCE: tr("{name}: on {figure} of the organs seen.", **values),
        SEVERITY: tr("{name}: covers {figure} of an organ on average.", **values),
    }[measure]
    if figure.basis == Basis.RAW:
        return tr("{sentence} That is the model's raw count.", sentence=sentence)
    return sentence


def conclusion(season: Season, outlook: Outlook) -> str:
    """How much, which way, and where."""
    measure, latest = outlook.measure, latest_visit(season)
    if outlook.overall is None:
        return tr("{name}: the latest visit gives no figure.", name=outlook.group.title)
    sentences = [how_much(outlook.group.title, outlook.overall, measure)]
    if change := outlook.change:
        sentences.append(_direction(change, measure))
        if change.blocks < len({place.block for place in latest}):
            sentences.append(
                tr_n(
                    "That compares the {count} block that was visited both times.",
                    "That compares the {count} blocks that were visited both times.",
                    change.blocks,
                )
            )
    current = [each for each in outlook.blocks if each.is_current]
    worst = [each for each in current[:_WORST_BLOCKS] if each.figure.value > 0]
    if worst and len(current) > 1:
        titles = block_titles(season)
        listed = (
            tr(
                "{block} at {figure}",
                block=_short(titles[each.place.block]),
                figure=figure_text(each.figure, measure),
            )
            for each in worst
        )
        sentences.append(tr("Highest in: {blocks}.", blocks="; ".join(listed)))
    if outlook.threshold is not None:
        sentences.append(_against_threshold(outlook, outlook.threshold))
    if severity := measure is not SEVERITY and pooled(season, outlook.group.name, SEVERITY, latest):
        text = figure_text(severity, SEVERITY)
        if severity.basis == Basis.RAW:
            sentences.append(tr("The model's raw severity is {figure}.", figure=text))
        else:
            sentences.append(tr("Mean severity is {figure}.", figure=text))
    return " ".join(sentences)


def left_out(season: Season, places: Sequence[Place]) -> str:
    """Empty if every photo counts."""
    reasons, told = [], 0
    for flag, title in FLAG_TITLES.items():  # A photo with several is told under its first.
        so_far = season.flagged(2 * flag - 1)
        if count := sum(so_far[place] for place in places) - told:
            reasons.append(tr("{reason} ({count:,})", reason=title, count=count))
            told += count
    if not told:
        return ""
    return tr_n(
        "{count} photo of {total:,} is left out of the figures: {reasons}.",
        "{count} photos of {total:,} are left out of the figures: {reasons}.",
        told,
        total=len(season.photos_at(places)),
        reasons="; ".join(reasons),
    )


def certainty(results: Results, figures: Iterable[Figure]) -> str:
    """What these figures rest on."""
    listed = list(figures)
    bases, sentences = {figure.basis for figure in listed}, []
    if any(figure.low is not None for figure in listed):
        sentences.append(
            tr(
                "Brackets are 95% intervals, which cover both the luck of sampling and the "
                "model's errors."
            )
        )
    if Basis.SPOT_CHECK in bases:
        sentences.append(
            tr_n(
                "The figures are corrected by a spot check: a person has judged {count} photo.",
                "The figures are corrected by a spot check: a person has judged {count} photos.",
                max(figure.checked for figure in listed),
            )
        )
    if bases & {Basis.RECORD, Basis.BOTH}:
        sentences.append(
            tr(
                "Without a full spot check, figures are corrected by the model's record on its "
                "test photos. That assumes that these photos are similar to those."
            )
        )
        if any(each.record and each.record.split != "test" for each in results.season.surveys):
            sentences.append(tr("Its record is of the photos that also chose it, and so flatters."))
    if Basis.RAW in bases:
        sentences.append(
            tr(
                "A raw count has no interval, and may be far off: nothing is known of the model's "
                "errors on it. A spot check gives it one."
            )
        )
    return " ".join(sentences)


def cautions(results: Results) -> list[str]:
    """What else a reader must know before she compares the figures."""
    season, sentences = results.season, []
    if UNKNOWN in season.visits and (len(season.visits) > 1 or len(season.surveys) > 1):
        sentences.append(
            tr_n(
                "{count} photo has no date, and counts as a visit before all others.",
                "{count} photos have no date, and count as one visit before all others.",
                len(season.photos_at(season.visits[UNKNOWN])),
            )
        )
    if any(s.photos.flags[s.counted].any() for s in season.surveys):
        sentences.append(tr("Unfamiliar photos are counted, by choice."))
    if len({(each.card.tested, each.thresholds) for each in results.origins}) > 1:
        sentences.append(tr("The surveys used different models, so raw counts do not compare."))
    if skipped := sum(each.skipped for each in season.surveys):
        sentences.append(
            tr_n(
                "{count} drawn photo could not be judged, which widens the intervals.",
                "{count} drawn photos could not be judged, which widens the intervals.",
                skipped,
            )
        )
    if season.repeated:
        sentences.append(
            tr_n(
                "{count} photo was surveyed again, and counts once.",
                "{count} photos were surveyed again, and count once.",
                season.repeated,
            )
        )
    if frames := sum(each.frames for each in results.origins):
        sentences.append(
            tr_n(
                "Video is left out: its {count} frame is no independent sample.",
                "Video is left out: its {count} frames are no independent samples.",
                frames,
            )
        )
    return sentences


def incidence_advice(season: Season) -> str:
    """How to get incidence, where the classes are mere objects or none of them is healthy."""
    kinds = {role.kind for survey in season.surveys for role in survey.groups.roles}
    has_incidence = any(INCIDENCE in group.measures for group in season.groups.values())
    if has_incidence or not kinds & {ClassKind.OBJECT, ClassKind.DISEASED}:
        return ""
    return tr(
        "For incidence, box whole leaves or fruit, the healthy ones too. On the Label page, edit "
        "each class and say whether it is a diseased or a healthy organ. Then write the model file "
        "again, and repeat the survey."
    )


def _direction(change: Change, measure: Measure) -> str:
    by = change_text(change, measure)
    values = {"date": change.since, "change": tr("{by} points", by=by) if measure.bounded else by}
    if change.by.low is None:
        return tr("Change since {date}, with no interval: {change}.", **values)
    return {
        Side.ABOVE: tr("It has risen since {date}: {change}.", **values),
        Side.BELOW: tr("It has fallen since {date}: {change}.", **values),
        Side.UNCLEAR: tr("There is no clear change since {date}: {change}.", **values),
    }[side_of(change.by, 0)]


def _against_threshold(outlook: Outlook, threshold: float) -> str:
    figures = [each.figure for each in outlook.blocks if each.is_current]
    if all(each.low is None for each in figures):
        return tr(
            "Blocks above the action threshold of {threshold}, with no interval: {above} of {all}.",
            threshold=level_text(threshold, outlook.measure),
            above=sum(each.value > threshold for each in figures),
            all=len(figures),
        )
    sides = [side_of(each, threshold) for each in figures]
    return tr(
        "Blocks against the action threshold of {threshold}: {above} surely above, {unclear} too "
        "close to tell, {below} surely below.",
        threshold=level_text(threshold, outlook.measure),
        above=sides.count(Side.ABOVE),
        unclear=sides.count(Side.UNCLEAR),
        below=sides.count(Side.BELOW),
    )


def _short(name: str) -> str:
    """Long names often differ only at their ends."""
    return name if len(name) <= 40 else f"{name[:18]}…{name[-20:]}"


def describe_model(origin: Origin) -> str:
    card, tested = origin.card, origin.card.tested
    sentences = [
        tr(
            "The photos were examined with {model}, counting finds of {confidence} confidence or "
            "more.",
            model=origin.model,
            confidence=_span(origin.thresholds),
        )
    ]
    if tested is None:
        sentences.append(
            tr("How often it errs is not measured: its project had no photos to test it on.")
        )
        return " ".join(sentences)
    if tested.split == "test":
        photos = tr_n("{count} test photo", "{count} test photos", tested.photos)
    else:
        photos = tr_n("{count} validation photo", "{count} validation photos", tested.photos)
    sentences.append(
        tr(
            "On {photos} that it had not learned from, at a confidence of {confidence}, it erred "
            "as follows (mAP50 {score}).",
            photos=photos,
            confidence=_span(card.class_thresholds),
            score=format_score(tested.map50),
        )
    )
    if origin.thresholds != card.class_thresholds:
        sentences.append(tr("This survey used another confidence, so that record does not hold."))
    return " ".join(sentences)


def _span(thresholds: Sequence[float]) -> str:
    low, high = f"{min(thresholds):.0%}", f"{max(thresholds):.0%}"
    return low if low == high else tr("{low} to {high} (by class)", low=low, high=high)
