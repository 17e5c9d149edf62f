"""The tables of a comparison. Precision and the like are at each run's own threshold."""

from collections.abc import Mapping, Sequence
from statistics import fmean, stdev

import numpy as np

from workbench.domain.detections import Threshold
from workbench.domain.i18n import tr
from workbench.evaluation import per_photo
from workbench.evaluation.bootstrap import Interval
from workbench.evaluation.comparison import Comparison
from workbench.evaluation.significance import welch
from workbench.reports import columns
from workbench.reports.columns import Column
from workbench.reports.table import NO_EXAMPLES, Cell, Table, in_units, percent

_UNKNOWN = "–"


def interval_text(interval: Interval | None) -> str:
    return tr("too few photos") if interval is None else str(interval)


def overview(comparison: Comparison, thresholds: Sequence[Threshold]) -> Table:
    header = [
        columns.RUN,
        columns.MAP50,
        columns.INTERVAL,
        columns.MAP,
        columns.PRECISION,
        columns.RECALL,
        columns.F1,
        columns.PARAMETERS,
        columns.GFLOPS,
        Column("file_size", tr("File (MB)")),
        Column("training_time", tr("Trained (min)")),
        columns.FPS,
    ]
    rows: list[list[Cell]] = []
    for n, (run, threshold) in enumerate(zip(comparison.runs, thresholds, strict=True)):
        precision, recall = run.score.at(threshold)
        f1 = 2 * precision * recall / (precision + recall or 1)
        rows.append(
            [
                run.name,
                percent(run.score.map50),
                interval_text(comparison.interval(n)),
                percent(run.score.map),
                percent(precision),
                percent(recall),
                percent(f1),
                in_units(run.parameters, 1e6, _UNKNOWN),
                in_units(run.gflops, 1, _UNKNOWN),
                in_units(run.file_bytes, 1e6, _UNKNOWN),
                in_units(run.seconds, 60, _UNKNOWN),
                in_units(run.fps, 1, _UNKNOWN),
            ]
        )
    return Table(header, rows, colours=[run.colour for run in comparison.runs])


def leads(comparison: Comparison) -> Table:
    header = [
        columns.RUN,
        Column("ahead_of", tr("Ahead of")),
        Column("lead", tr("By (mAP50)")),
        columns.INTERVAL,
        Column("significant", tr("More than luck?")),
    ]
    rows: list[list[Cell]] = [
        [
            comparison.runs[better].name,
            comparison.runs[worse].name,
            percent(comparison.resampled[better][0] - comparison.resampled[worse][0]),
            interval_text(lead),
            tr("yes") if lead and lead.low > 0 else tr("cannot tell"),
        ]
        for (better, worse), lead in comparison.leads.items()
    ]
    colours = [comparison.runs[better].colour for better, _ in comparison.leads]
    return Table(header, rows, colours=colours, text_columns=2)


def whole_photos(comparison: Comparison, thresholds: Sequence[Threshold]) -> Table:
    """Whether a photo shows each class. The last row of a run is about any finding at all."""
    header = [
        columns.RUN,
        columns.CLASS,
        Column("photos", tr("Photos with it")),
        columns.PRECISION,
        columns.RECALL,
        columns.F1,
        Column("accuracy", tr("Accuracy")),
        Column("false_alarms", tr("False alarms (%)")),
        Column("count_error", tr("Count off by")),
        Column("count_bias", tr("Count bias")),
    ]
    is_finding = ~np.array(comparison.healthy)
    rows: list[list[Cell]] = []
    colours, photos = [], []
    for run, threshold in zip(comparison.runs, thresholds, strict=True):
        labelled = run.score.matches.examples
        detected = per_photo.counts(run.score.matches, threshold)
        by_class = list(zip(comparison.classes, labelled.T, detected.T, strict=True))
        if len(by_class) > 1 and is_finding.any():
            by_class.append((tr("Any finding"), labelled @ is_finding, detected @ is_finding))
        for name, true_counts, detected_counts in by_class:
            metrics = per_photo.photo_metrics(true_counts, detected_counts)
            negatives = metrics.false_alarms + metrics.clear
            rows.append(
                [
                    run.name,
                    name,
                    metrics.found + metrics.missed,
                    percent(metrics.precision),
                    percent(metrics.recall, NO_EXAMPLES),
                    percent(metrics.f1, NO_EXAMPLES),
                    percent(metrics.accuracy),
                    percent(metrics.false_alarms / negatives if negatives else None),
                    round(metrics.count_error, 2),
                    round(metrics.count_bias, 2) + 0.0,
                ]
            )
            colours.append(run.colour)
            photos.append(np.flatnonzero(true_counts != detected_counts).tolist())
    return Table(header, rows, colours=colours, photos=photos, text_columns=2)


def settings(comparison: Comparison) -> Table:
    header = [Column("setting", tr("Setting"))]
    header += [Column(f"run_{run.id}", run.name) for run in comparison.runs]
    names = dict.fromkeys(name for run in comparison.runs for name in run.settings)
    rows = [[name, *(run.settings.get(name, "") for run in comparison.runs)] for name in names]
    return Table(header, rows, text_columns=len(header))


def study(scores: Mapping[str, Sequence[tuple[float, float]]]) -> Table:
    """`scores` has each variant's mAP50 and mAP50:95, seed by seed. The first is the baseline."""
    header = [
        Column("variant", tr("Variant")),
        columns.SEEDS,
        columns.MEAN_MAP50,
        Column("standard_deviation", tr("Spread (SD)")),
        columns.MEAN_MAP,
        Column("difference", tr("Against the first")),
        columns.WELCH_P,
    ]
    baseline = [map50 for map50, _ in next(iter(scores.values()), ())]
    rows: list[list[Cell]] = []
    for position, (variant, seeds) in enumerate(scores.items()):
        map50s, maps = zip(*seeds, strict=True)
        spread = percent(stdev(map50s)) if len(seeds) > 1 else _UNKNOWN
        row: list[str | float] = [variant, len(seeds), percent(fmean(map50s))]
        row += [spread, percent(fmean(maps))]
        if position == 0:
            row += ["", ""]
        else:
            p = welch(map50s, baseline)
            row.append(percent(fmean(map50s) - fmean(baseline)))
            row.append(_UNKNOWN if p is None else float(f"{p:.2g}"))
        rows.append(row)
    return Table(header, rows)
