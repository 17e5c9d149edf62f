"""The evidence of a comparison."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from workbench.domain.boxes import Floats
from workbench.domain.words import counted
from workbench.evaluation import bootstrap, sensitivity
from workbench.evaluation.comparison import Comparison
from workbench.evaluation.errors import ERRORS
from workbench.evaluation.score import RECALLS
from workbench.evaluation.sensitivity import Subset
from workbench.reports import charts, comparison_tables
from workbench.reports.charts import Cluster, Curve, Line
from workbench.reports.report_item import ReportItem
from workbench.reports.table import NO_EXAMPLES, Cell, Table, percent

_RESAMPLES = 300
_CONFIDENCES = np.linspace(0.01, 0.99, 99)
_MOST_PLACES = 24


def pr_curves(comparison: Comparison, class_index: int | None = None) -> ReportItem:
    lines = [Line(r.name, r.colour, RECALLS, r.score.curve(class_index)) for r in comparison.runs]
    of = "" if class_index is None else f" of {comparison.classes[class_index]}"
    about = "The nearer a curve comes to the top right corner, the better."
    axes = "Recall (examples that are found)", "Precision (finds that are right)"
    return _curves(f"Precision and recall{of}", about, "Recall", lines, *axes)


def f1_curves(comparison: Comparison, thresholds: Sequence[float]) -> ReportItem:
    lines = [
        Line(run.name, run.colour, _CONFIDENCES, run.score.f1(_CONFIDENCES), at)
        for run, at in zip(comparison.runs, thresholds, strict=True)
    ]
    about = "F1 weighs misses and wrong finds alike. Each dot is at its run's threshold."
    return _curves("F1 against confidence", about, "Confidence", lines, "Least confidence", "F1")


def by_class(comparison: Comparison) -> ReportItem:
    draws = comparison.draws[:, : _RESAMPLES + 1]
    each = [bootstrap.class_ap50s(run.score.matches, draws) for run in comparison.runs]
    examples = comparison.runs[0].score.matches.examples
    clusters = [
        _cluster(comparison, name, examples[:, n], [ap50s[n] for ap50s in each])
        for n, name in enumerate(comparison.classes)
    ]
    return _bars(comparison, "By class", "Class", clusters, "AP50", "")


def breakdowns(comparison: Comparison) -> dict[str, Callable[[], ReportItem]]:
    """By title, each made when wanted. Of two ways to group, the more telling is first."""
    photos, classes = comparison.photos, len(comparison.classes)
    matches = [run.score.matches for run in comparison.runs]
    objects = partial(
        sensitivity.by_object_size, photos, [r.detections for r in comparison.runs], classes
    )
    sizes = partial(sensitivity.by_photo_size, photos, matches)
    ways: dict[str, tuple[str, Callable[[], list[Subset]]]] = {}
    for title, axis, parts, alike in (
        (
            "object size",
            "Share of the photo that the object covers",
            objects,
            sensitivity.objects_are_alike(photos),
        ),
        ("photo size", "The photo's longer side", sizes, sensitivity.photos_are_alike(photos)),
    ):
        for equal in (alike, not alike):
            groups = "groups of equal count" if equal else "the paper's groups"
            ways[f"By {title}, in {groups}"] = axis, partial(parts, equal=equal)
    for place, labels in comparison.places.items():
        if any(labels):
            common = {name for name, _ in Counter(filter(None, labels)).most_common(_MOST_PLACES)}
            named = [
                each if each in common else "other" if each else "not known" for each in labels
            ]
            ways[f"By {place}"] = (
                "",
                partial(sensitivity.by_label, named, matches, sorted(set(named))),
            )
    return {title: partial(_breakdown, comparison, title, *way) for title, way in ways.items()}


def confusion(comparison: Comparison, run: int, threshold: float) -> ReportItem:
    names = (*comparison.classes, "background")
    rows = comparison.outcomes[run].confusions(threshold)
    cells = rows[:, 0] * len(names) + rows[:, 1]
    counts = np.bincount(cells, minlength=len(names) ** 2).reshape(len(names), -1)
    behind = {
        divmod(int(c), len(names)): np.unique(rows[cells == c, 2]).tolist()
        for c in np.unique(cells)
    }
    wrong = rows[rows[:, 0] != rows[:, 1]]
    table = Table(
        ["Labelled as", *(f"Found as {name}" for name in comparison.classes), "Not found"],
        [[name, *row] for name, row in zip(names, counts.tolist(), strict=True)],
        photos=[np.unique(wrong[wrong[:, 0] == n, 2]).tolist() for n in range(len(names))],
    )
    about = (
        f"{comparison.runs[run].name}. Right finds are on the "
        "diagonal. The last column has misses, and the last row false finds."
    )
    draw = partial(charts.draw_confusion, names, counts, behind, comparison.runs[run].colour)
    return ReportItem(f"Confusion of {comparison.runs[run].name}", about, table, draw)


def errors(comparison: Comparison, thresholds: Sequence[float]) -> ReportItem:
    clusters: list[Cluster] = []
    rows: list[list[Cell]] = []
    for kind in ERRORS:
        name = kind.name.replace("_", " ").capitalize()
        made = [
            each.photos_with(kind, at)
            for each, at in zip(comparison.outcomes, thresholds, strict=True)
        ]
        costs = [each[kind] for each in comparison.costs]
        times = " / ".join(f"{len(each):,}" for each in made)
        photos = [np.unique(each).tolist() for each in made]
        clusters.append(Cluster(name, times, costs, [None] * len(costs), photos))
        rows += [
            [run.name, name, len(each), percent(cost)]
            for run, each, cost in zip(comparison.runs, made, costs, strict=True)
        ]
    table = Table(
        ["Run", "Error", "Count", "mAP50 lost"],
        rows,
        [run.colour for run in comparison.runs] * len(ERRORS),
        [photos for cluster in clusters for photos in cluster.photos],
        words=2,
    )
    about = (
        "A bar is the score that a run would gain without that kind of error. "
        "Below it are the counts at the runs' thresholds; a miss that has a faint find "
        "costs little."
    )
    draw = partial(
        charts.draw_bars, _keys(comparison), clusters, "Score lost (mAP50)", "", whole=False
    )
    return ReportItem("Errors by kind", about, table, draw)


def whole_photos(comparison: Comparison, thresholds: Sequence[float]) -> ReportItem:
    about = (
        "Does a run say rightly whether a photo shows the class? False alarms are of the photos "
        "without it, and counts are in boxes a photo."
    )
    return ReportItem(
        "Per photo", about, comparison_tables.whole_photos(comparison, thresholds), None
    )


def learning(comparison: Comparison) -> ReportItem:
    curves = [Curve(run.name, run.colour, run.epochs) for run in comparison.runs]
    rows: list[list[Cell]] = [
        [curve.name, epoch, round(loss or 0, 4), percent(map50, "")]
        for curve in curves
        for epoch, loss, map50 in curve.epochs
    ]
    about = "Each detector has a loss of its own, so compare the shapes there and not the heights."
    table = Table(["Run", "Epoch", "Loss", "Validation mAP50"], rows)
    return ReportItem("Learning", about, table, partial(charts.draw_learning, curves))


def _keys(comparison: Comparison) -> list[tuple[str, str]]:
    return [(run.name, run.colour) for run in comparison.runs]


def _curves(
    title: str, about: str, first: str, lines: Sequence[Line], x: str, y: str
) -> ReportItem:
    rows = [
        [percent(at), *(NO_EXAMPLES if each.ys is None else percent(each.ys[n]) for each in lines)]
        for n, at in enumerate(lines[0].xs)
    ]
    table = Table([first, *(line.name for line in lines)], rows)
    return ReportItem(title, about, table, partial(charts.draw_lines, lines, x, y))


def _breakdown(
    comparison: Comparison, title: str, axis: str, parts: Callable[[], list[Subset]]
) -> ReportItem:
    draws = comparison.draws[:, : _RESAMPLES + 1]
    clusters = [
        _cluster(
            comparison,
            part.name,
            part.matches[0].examples.sum(axis=1),
            [bootstrap.map50s(matches, draws) for matches in part.matches],
        )
        for part in parts()
    ]
    return _bars(comparison, title, "Group", clusters, "mAP50", axis)


def _cluster(
    comparison: Comparison, name: str, examples: NDArray[np.int64], resampled: Sequence[Floats]
) -> Cluster:
    photos = np.flatnonzero(examples).tolist()
    groups = len({comparison.photos[n].group for n in photos})
    return Cluster(
        name,
        counted(int(examples.sum()), "box"),
        [float(each[0]) if photos else None for each in resampled],
        [bootstrap.on_the_scale(bootstrap.interval(each, groups)) for each in resampled],
        [photos] * len(resampled),
        int(examples.sum()),
    )


def _bars(
    comparison: Comparison, title: str, first: str, clusters: Sequence[Cluster], y: str, x: str
) -> ReportItem:
    rows: list[list[Cell]] = [
        [
            *(each.name, run.name, each.examples, percent(value, NO_EXAMPLES)),
            comparison_tables.span(interval) if each.examples else "",
        ]
        for each in clusters
        for run, value, interval in zip(comparison.runs, each.values, each.intervals, strict=True)
    ]
    table = Table(
        [first, "Run", "Examples", y, "95% interval"],
        rows,
        [run.colour for run in comparison.runs] * len(clusters),
        [photos for each in clusters for photos in each.photos],
        words=2,
    )
    about = "Whiskers are 95% intervals; a bar without them rests on too few photos."
    return ReportItem(
        title,
        about,
        table,
        partial(charts.draw_bars, _keys(comparison), clusters, f"Score ({y})", x),
    )
