"""A comparison to hand to a colleague, or to take into a paper."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from functools import partial
from pathlib import Path

from workbench.agronomy.severity_check import SeverityCheck
from workbench.domain.boxes import Boxes
from workbench.domain.detections import Threshold
from workbench.domain.files import file_name
from workbench.domain.i18n import english, tr
from workbench.domain.manifest import replacing_results
from workbench.domain.spreadsheet import unedited_rows, write_csv
from workbench.evaluation.comparison import MARK_COLOURS, MARK_KEY, Comparison
from workbench.imaging.decode import UnreadablePhoto, open_photo, upright
from workbench.imaging.marking import mark
from workbench.reports import (
    comparison_assessment,
    comparison_breakdowns,
    comparison_items,
    comparison_tables,
    severity_items,
)
from workbench.reports.pages import image_url, write_page
from workbench.reports.report_item import ReportItem
from workbench.reports.style import FORMATS, save

_EXAMPLES, _EXAMPLE_EDGE, _MAX_CAPTIONS = 6, 360, 8


def write_report(
    comparison: Comparison, project: str, target: Path, severity: SeverityCheck | None = None
) -> None:
    thresholds = comparison.thresholds
    write_page(
        target,
        "comparison.html",
        project=project,
        today=date.today(),
        comparison=comparison,
        overview=comparison_tables.overview(comparison, thresholds),
        leads=comparison_tables.leads(comparison),
        items=_items(comparison, thresholds, severity),
        key=MARK_KEY,
        examples=list(_examples(comparison, thresholds)),
        settings=comparison_tables.settings(comparison),
    )


def write_files(
    comparison: Comparison, folder: Path, severity: SeverityCheck | None = None
) -> None:
    """Every table as CSV, and every chart in each format, in place of an earlier comparison's."""
    thresholds = comparison.thresholds
    items = [
        comparison_items.overview(comparison, thresholds),
        comparison_items.leads(comparison),
        *_items(comparison, thresholds, severity),
    ]
    named = {file_name(english(item.title)): item for item in items}
    names = [file for name, each in named.items() for file in _file_names(name, each)]
    recognise = partial(_find_own_files, folder, named)
    with replacing_results(folder, names, command="compare", recognise=recognise) as new:
        for name, each in named.items():
            table, *charts = _file_names(name, each)
            write_csv(new / table, each.table.header, each.table.rows)
            for chart in charts:
                assert each.draw is not None
                save(each.draw, new / chart)


def _file_names(name: str, item: ReportItem) -> list[str]:
    return [f"{name}.{suffix}" for suffix in ("csv", *(FORMATS if item.draw else ()))]


def _find_own_files(folder: Path, named: Mapping[str, ReportItem]) -> list[str]:
    """Without a manifest: each table that is laid out as ours, with matplotlib's three charts."""
    own = []
    for name, each in named.items():
        table, *charts = _file_names(name, each)
        rows = unedited_rows(folder / table)
        with suppress(OSError):
            drawn = all(b"Matplotlib" in (folder / chart).read_bytes() for chart in charts)
            if rows and rows[0][0] == each.table.header[0] and drawn:
                own += [table, *charts]
    return own if any(not name.endswith(".csv") for name in own) else []


def _items(
    comparison: Comparison, thresholds: Sequence[Threshold], severity: SeverityCheck | None
) -> list[ReportItem]:
    """Without those that would show a single group."""
    breakdowns = [each.make() for each in comparison_breakdowns.by_size_and_place(comparison)]
    by_class = [comparison_breakdowns.by_class(comparison)] if len(comparison.classes) > 1 else []
    return [
        *(comparison_assessment.item(run.assessment) for run in comparison.runs if run.assessment),
        *(each.item for each in (severity_items.plots(severity) if severity else ())),
        comparison_items.pr_curves(comparison),
        comparison_items.f1_curves(comparison, thresholds),
        *by_class,
        *(each for each in breakdowns if sum(map(bool, each.table.photos)) > len(comparison.runs)),
        comparison_items.errors(comparison, thresholds),
        *(comparison_items.confusion(comparison, run, at) for run, at in enumerate(thresholds)),
        comparison_items.whole_photos(comparison, thresholds),
        comparison_items.learning(comparison),
    ]


def _examples(
    comparison: Comparison, thresholds: Sequence[Threshold]
) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    """For each photo its name, and a caption and an image for the labels and for each run."""
    for position in comparison.by_disagreement(thresholds)[:_EXAMPLES]:
        photo = comparison.photos[position]
        labels = Boxes.of(photo.boxes.xyxy, [0] * len(photo.boxes), ignore=photo.boxes.ignore)
        panels = [(tr("Labels"), labels, photo.boxes.classes.tolist(), ["#ffffff"])]
        for n, run in enumerate(comparison.runs[:4]):
            panels.append(
                (
                    run.name,
                    *comparison.boxes_by_outcome(n, position, thresholds[n]),
                    list(MARK_COLOURS),
                )
            )
        with suppress(UnreadablePhoto):
            with open_photo(photo.path) as original:
                image = upright(original, _EXAMPLE_EDGE)
            scale, shown = image.width / photo.width, []
            for title, boxes, classes, colours in panels:
                named = len(comparison.classes) > 1 and len(boxes) <= _MAX_CAPTIONS
                captions = [comparison.classes[n] for n in classes] if named else []
                drawn = mark(image.copy(), boxes.scaled(scale, scale), colours, captions)
                shown.append((title, image_url(drawn)))
            yield photo.name, shown
