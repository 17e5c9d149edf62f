"""The items of a comparison that break the score down: by class, by size and by place."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from workbench.domain.boxes import Floats
from workbench.domain.i18n import english, tr, tr_n
from workbench.evaluation import bootstrap, sensitivity
from workbench.evaluation.comparison import Comparison
from workbench.evaluation.sensitivity import Subset
from workbench.reports import charts, columns
from workbench.reports.charts import BarGroup
from workbench.reports.columns import Column
from workbench.reports.comparison_tables import interval_text
from workbench.reports.report_item import LazyItem, ReportItem
from workbench.reports.style import Draw
from workbench.reports.table import NO_EXAMPLES, Cell, Table, percent

_RESAMPLES = 300
_MAX_PLACES = 24
_ABOUT = tr("Whiskers are 95% intervals; a bar without them rests on too few photos.")
_TITLES = {
    "by_object_size_equal": tr("By object size, in groups of equal count"),
    "by_object_size": tr("By object size, in the paper's groups"),
    "by_photo_size_equal": tr("By photo size, in groups of equal count"),
    "by_photo_size": tr("By photo size, in the paper's groups"),
    "by_site": tr("By site"),
    "by_block": tr("By block"),
    "by_date": tr("By date"),
}


def by_class(comparison: Comparison) -> ReportItem:
    draws = comparison.draws[:, : _RESAMPLES + 1]
    by_run = [bootstrap.class_ap50s(run.score.matches, draws) for run in comparison.runs]
    examples = comparison.runs[0].score.matches.examples
    groups = [
        _bar_group(comparison, name, examples[:, n], [ap50s[n] for ap50s in by_run])
        for n, name in enumerate(comparison.classes)
    ]
    return ReportItem(
        id="by_class",
        title=tr("By class"),
        about=_ABOUT,
        table=_table(comparison, groups, group_column=columns.CLASS, score_column=columns.AP50),
        draw=_bars(comparison, groups, y_label=tr("Score (AP50)")),
    )


def by_size_and_place(comparison: Comparison) -> list[LazyItem]:
    """Of the two ways to group sizes, the more telling for these photos comes first."""
    photos, items = comparison.photos, []
    matches = [run.score.matches for run in comparison.runs]
    detections = [run.detections for run in comparison.runs]

    def offer(item_id: str, subsets: Callable[[], list[Subset]], x_label: str = "") -> None:
        make = partial(_by_subset, comparison, item_id, subsets, x_label)
        items.append(LazyItem(item_id, _TITLES[item_id], make))

    by_object = partial(sensitivity.by_object_size, photos, detections, len(comparison.classes))
    alike = sensitivity.object_sizes_are_similar(photos)
    for equal in (alike, not alike):
        offer(
            "by_object_size_equal" if equal else "by_object_size",
            partial(by_object, equal=equal),
            tr("Share of the photo that the object covers"),
        )
    alike = sensitivity.photo_sizes_are_similar(photos)
    for equal in (alike, not alike):
        offer(
            "by_photo_size_equal" if equal else "by_photo_size",
            partial(sensitivity.by_photo_size, photos, matches, equal=equal),
            tr("The photo's longer side"),
        )
    for place, names in comparison.places.items():
        if any(names):
            labels = _commonest_places(names)
            order = sorted(set(labels), key=english)
            offer(f"by_{place}", partial(sensitivity.by_label, labels, matches, order))
    return items


def _commonest_places(names: Sequence[str]) -> list[str]:
    """Each photo's place, with the rare ones lumped together so that the bars stay legible."""
    labels = {name: name for name, _ in Counter(filter(None, names)).most_common(_MAX_PLACES)}
    labels[""], other = tr("not known"), tr("other")
    return [labels.get(name, other) for name in names]


def _by_subset(
    comparison: Comparison, item_id: str, subsets: Callable[[], list[Subset]], x_label: str
) -> ReportItem:
    draws = comparison.draws[:, : _RESAMPLES + 1]
    groups = [
        _bar_group(
            comparison,
            subset.name,
            subset.matches[0].examples.sum(axis=1),
            [bootstrap.map50s(matches, draws) for matches in subset.matches],
        )
        for subset in subsets()
    ]
    group_column = Column("group", tr("Group"))
    return ReportItem(
        id=item_id,
        title=_TITLES[item_id],
        about=_ABOUT,
        table=_table(comparison, groups, group_column=group_column, score_column=columns.MAP50),
        draw=_bars(comparison, groups, y_label=tr("Score (mAP50)"), x_label=x_label),
    )


def _bar_group(
    comparison: Comparison, name: str, examples: NDArray[np.int64], resampled: Sequence[Floats]
) -> BarGroup:
    """`examples` counts each photo's boxes, and `resampled` has each run's bootstrap scores."""
    photos, boxes = np.flatnonzero(examples).tolist(), int(examples.sum())
    unrelated = len({comparison.photos[n].group for n in photos})
    return BarGroup(
        name=name,
        note=tr_n("{count} box", "{count} boxes", boxes),
        values=[float(each[0]) if photos else None for each in resampled],
        intervals=[
            bootstrap.clip_to_score_range(bootstrap.interval(each, unrelated)) for each in resampled
        ],
        photos=[photos] * len(resampled),
        examples=boxes,
    )


def _table(
    comparison: Comparison,
    groups: Sequence[BarGroup],
    *,
    group_column: Column,
    score_column: Column,
) -> Table:
    examples = Column("examples", tr("Examples"))
    rows: list[list[Cell]] = [
        [
            group.name,
            run.name,
            group.examples,
            percent(value, NO_EXAMPLES),
            interval_text(interval) if group.examples else "",
        ]
        for group in groups
        for run, value, interval in zip(comparison.runs, group.values, group.intervals, strict=True)
    ]
    return Table(
        [group_column, columns.RUN, examples, score_column, columns.INTERVAL],
        rows,
        colours=[run.colour for run in comparison.runs] * len(groups),
        photos=[photos for group in groups for photos in group.photos],
        text_columns=2,
    )


def _bars(
    comparison: Comparison, groups: Sequence[BarGroup], *, y_label: str, x_label: str = ""
) -> Draw:
    runs = [(run.name, run.colour) for run in comparison.runs]
    return partial(charts.draw_bars, runs, groups, y_label=y_label, x_label=x_label)
