"""The tables of a comparison. Precision and the like are at each run's own threshold."""

from collections.abc import Mapping, Sequence
from statistics import fmean, stdev

import numpy as np

from workbench.evaluation import per_photo
from workbench.evaluation.bootstrap import Interval
from workbench.evaluation.comparison import Comparison
from workbench.evaluation.significance import welch
from workbench.reports.table import NO_EXAMPLES, NOT_MEASURED, Cell, Table, percent, rounded


def span(interval: Interval | None) -> str:
    return str(interval or "too few photos")


def overview(comparison: Comparison, thresholds: Sequence[float]) -> Table:
    header = ["Run", "mAP50", "95% interval", "mAP50:95", "Precision", "Recall", "F1"]
    header += ["Params (M)", "GFLOPs", "File (MB)", "Trained (min)", "FPS"]
    rows: list[list[Cell]] = []
    for n, (run, threshold) in enumerate(zip(comparison.runs, thresholds, strict=True)):
        precision, recall = run.score.at(threshold)
        f1 = 2 * precision * recall / (precision + recall or 1)
        costs = (run.parameters, 1e6), (run.gflops, 1), (run.file_bytes, 1e6), (run.seconds, 60)
        rows.append(
            [
                *(run.name, percent(run.score.map50), span(comparison.interval(n))),
                *map(percent, (run.score.map, precision, recall, f1)),
                *(rounded(value, unit, "–") for value, unit in (*costs, (run.fps, 1))),
            ]
        )
    return Table(header, rows, [run.colour for run in comparison.runs])


def leads(comparison: Comparison) -> Table:
    rows: list[list[Cell]] = []
    for (a, b), lead in comparison.leads.items():
        by = percent(comparison.resampled[a][0] - comparison.resampled[b][0])
        real = "yes" if lead and lead.low > 0 else "cannot tell"
        rows.append([comparison.runs[a].name, comparison.runs[b].name, by, span(lead), real])
    colours = [comparison.runs[a].colour for a, _ in comparison.leads]
    return Table(
        ["Run", "Ahead of", "By (mAP50)", "95% interval", "More than luck?"], rows, colours, words=2
    )


def whole_photos(comparison: Comparison, thresholds: Sequence[float]) -> Table:
    """Whether a photo shows each class. The last row of a run is about any finding at all."""
    header = ["Run", "Class", "Photos with it", "Precision", "Recall", "F1", "Accuracy"]
    header += ["False alarms (%)", "Count off by", "Count bias"]
    findings = ~np.array(comparison.healthy)
    rows: list[list[Cell]] = []
    colours, photos = [], []
    for run, threshold in zip(comparison.runs, thresholds, strict=True):
        true, counted = run.score.matches.examples, per_photo.counts(run.score.matches, threshold)
        columns = list(zip(comparison.classes, true.T, counted.T, strict=True))
        if len(columns) > 1 and findings.any():
            columns.append(("Any finding", true @ findings, counted @ findings))
        for name, own, seen in columns:
            one = per_photo.photo_metrics(own, seen)
            without = one.false_alarms + one.clear
            rows.append(
                [
                    *(run.name, name, one.found + one.missed, percent(one.precision)),
                    *(percent(one.recall, NO_EXAMPLES), percent(one.f1, NO_EXAMPLES)),
                    percent(one.accuracy),
                    percent(one.false_alarms / without) if without else NOT_MEASURED,
                    *(round(one.count_error, 2), round(one.count_bias, 2) + 0.0),
                ]
            )
            colours.append(run.colour)
            photos.append(np.flatnonzero(own != seen).tolist())
    return Table(header, rows, colours, photos, words=2)


def study(scores: Mapping[str, Sequence[tuple[float, float]]]) -> Table:
    """`scores` has each variant's mAP50 and mAP50:95, seed by seed. The first is the yardstick."""
    header = ["Variant", "Seeds", "Mean mAP50", "Spread (SD)", "Mean mAP50:95"]
    header += ["Against the first", "Welch's p"]
    first = [map50 for map50, _ in next(iter(scores.values()), ())]
    rows: list[list[Cell]] = []
    for variant, each in scores.items():
        map50s, maps = zip(*each, strict=True)
        p = welch(map50s, first)
        against = percent(fmean(map50s) - fmean(first)), "–" if p is None else float(f"{p:.2g}")
        rows.append(
            [
                *(variant, len(each), percent(fmean(map50s))),
                *(percent(stdev(map50s)) if len(each) > 1 else "–", percent(fmean(maps))),
                *(against if rows else ("", "")),
            ]
        )
    return Table(header, rows)
