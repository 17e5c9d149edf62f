"""The items of a comparison that show curves and errors."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from workbench.domain.detections import Threshold
from workbench.domain.i18n import tr
from workbench.evaluation.comparison import Comparison
from workbench.evaluation.errors import ERRORS, Outcome
from workbench.evaluation.score import RECALLS
from workbench.reports import charts, columns, comparison_tables
from workbench.reports.charts import BarGroup, Curve, Line
from workbench.reports.columns import Column
from workbench.reports.report_item import ReportItem
from workbench.reports.table import NO_EXAMPLES, Cell, Table, percent

_CONFIDENCES = np.linspace(0.01, 0.99, 99)
_ERROR_TITLES = {
    Outcome.WRONG_CLASS: tr("Wrong class"),
    Outcome.LOOSE_BOX: tr("Loose box"),
    Outcome.DUPLICATE: tr("Duplicate"),
    Outcome.FALSE_ALARM: tr("False alarm"),
    Outcome.MISSED: tr("Missed"),
}


def overview(comparison: Comparison, thresholds: Sequence[Threshold]) -> ReportItem:
    table = comparison_tables.overview(comparison, thresholds)
    return ReportItem(id="overview", title=tr("Overview"), table=table)


def leads(comparison: Comparison) -> ReportItem:
    return ReportItem(id="leads", title=tr("Leads"), table=comparison_tables.leads(comparison))


def pr_curves(comparison: Comparison, class_index: int | None = None) -> ReportItem:
    lines = [
        Line(run.name, run.colour, RECALLS, run.score.curve(class_index)) for run in comparison.runs
    ]
    if class_index is None:
        title = tr("Precision and recall")
    else:
        title = tr("Precision and recall of {name}", name=comparison.classes[class_index])
    return ReportItem(
        id="pr_curves",
        title=title,
        about=tr("The nearer a curve comes to the top right corner, the better."),
        table=_table_of_lines(columns.RECALL, lines),
        draw=partial(
            charts.draw_lines,
            lines,
            x_label=tr("Recall (examples that are found)"),
            y_label=tr("Precision (finds that are right)"),
        ),
    )


def f1_curves(comparison: Comparison, thresholds: Sequence[Threshold]) -> ReportItem:
    lines = [
        Line(
            run.name,
            run.colour,
            _CONFIDENCES,
            run.score.f1(_CONFIDENCES),
            dot=run.threshold if isinstance(threshold, Sequence) else threshold,
        )
        for run, threshold in zip(comparison.runs, thresholds, strict=True)
    ]
    return ReportItem(
        id="f1_curves",
        title=tr("F1 against confidence"),
        about=tr(
            "F1 weighs misses and wrong finds alike. Each dot is at its run's threshold for all "
            "classes together."
        ),
        table=_table_of_lines(Column("confidence", tr("Confidence")), lines),
        draw=partial(charts.draw_lines, lines, x_label=tr("Least confidence"), y_label=tr("F1")),
    )


def confusion(comparison: Comparison, run_index: int, threshold: Threshold) -> ReportItem:
    run, names = comparison.runs[run_index], (*comparison.classes, tr("background"))
    labelled, detected, photos = comparison.outcomes[run_index].confusions(threshold).T
    cells = labelled * len(names) + detected
    counts = np.bincount(cells, minlength=len(names) ** 2).reshape(len(names), -1)
    photos_by_cell = {
        divmod(int(cell), len(names)): np.unique(photos[cells == cell]).tolist()
        for cell in np.unique(cells)
    }
    header = [
        Column("labelled_as", tr("Labelled as")),
        *(
            Column(f"class_{n}", tr("Found as {name}", name=name))
            for n, name in enumerate(comparison.classes)
        ),
        Column("missed", tr("Not found")),
    ]
    wrong = labelled != detected
    table = Table(
        header,
        [[name, *row] for name, row in zip(names, counts.tolist(), strict=True)],
        photos=[np.unique(photos[wrong & (labelled == n)]).tolist() for n in range(len(names))],
    )
    return ReportItem(
        id=f"confusion_{run.id}",
        title=tr("Confusion of {run}", run=run.name),
        about=tr(
            "{run}. Right finds are on the diagonal. The last column has misses, and the last row "
            "false finds.",
            run=run.name,
        ),
        table=table,
        draw=partial(
            charts.draw_confusion, names, counts, photos_by_cell=photos_by_cell, colour=run.colour
        ),
    )


def errors(comparison: Comparison, thresholds: Sequence[Threshold]) -> ReportItem:
    groups: list[BarGroup] = []
    rows: list[list[Cell]] = []
    for error in ERRORS:
        # For each run, the photo of each error of this kind.
        occurrences = [
            outcomes.photos_with(error, threshold)
            for outcomes, threshold in zip(comparison.outcomes, thresholds, strict=True)
        ]
        costs = [each[error] for each in comparison.costs]
        groups.append(
            BarGroup(
                name=_ERROR_TITLES[error],
                note=" / ".join(f"{len(each):,}" for each in occurrences),
                values=costs,
                intervals=[None] * len(costs),
                photos=[np.unique(each).tolist() for each in occurrences],
            )
        )
        rows += [
            [run.name, _ERROR_TITLES[error], len(each), percent(cost)]
            for run, each, cost in zip(comparison.runs, occurrences, costs, strict=True)
        ]
    header = [
        columns.RUN,
        Column("error", tr("Error")),
        Column("count", tr("Count")),
        Column("map50_lost", tr("mAP50 lost")),
    ]
    table = Table(
        header,
        rows,
        colours=[run.colour for run in comparison.runs] * len(ERRORS),
        photos=[photos for group in groups for photos in group.photos],
        text_columns=2,
    )
    runs = [(run.name, run.colour) for run in comparison.runs]
    return ReportItem(
        id="errors",
        title=tr("Errors by kind"),
        about=tr(
            "A bar is the score that a run would gain without that kind of error. Below it are the "
            "counts at the runs' thresholds; a miss that has a faint find costs little."
        ),
        table=table,
        draw=partial(
            charts.draw_bars, runs, groups, y_label=tr("Score lost (mAP50)"), full_scale=False
        ),
    )


def whole_photos(comparison: Comparison, thresholds: Sequence[Threshold]) -> ReportItem:
    return ReportItem(
        id="per_photo",
        title=tr("Per photo"),
        about=tr(
            "Does a run say rightly whether a photo shows the class? False alarms are of the "
            "photos without it, and counts are in boxes a photo."
        ),
        table=comparison_tables.whole_photos(comparison, thresholds),
    )


def learning(comparison: Comparison) -> ReportItem:
    curves = [Curve(run.name, run.colour, run.epochs) for run in comparison.runs]
    header = [
        columns.RUN,
        Column("epoch", tr("Epoch")),
        Column("loss", tr("Loss")),
        columns.VALIDATION_MAP50,
    ]
    rows: list[list[Cell]] = [
        [curve.name, epoch, round(loss or 0, 4), percent(map50, "")]
        for curve in curves
        for epoch, loss, map50 in curve.epochs
    ]
    return ReportItem(
        id="learning",
        title=tr("Learning"),
        about=tr(
            "Each detector has a loss of its own, so compare the shapes there and not the heights."
        ),
        table=Table(header, rows),
        draw=partial(charts.draw_learning, curves),
    )


def _table_of_lines(x_column: Column, lines: Sequence[Line]) -> Table:
    header = [x_column, *(Column(f"line_{n}", line.name) for n, line in enumerate(lines))]
    rows = [
        [percent(x), *(NO_EXAMPLES if line.ys is None else percent(line.ys[n]) for line in lines)]
        for n, x in enumerate(lines[0].xs)
    ]
    return Table(header, rows)
