"""An assessment as a table in plain words, for the window, the report and the commands."""

from workbench.domain.i18n import tr, tr_as, tr_n
from workbench.evaluation.advice import Advice, Reason, Remedy
from workbench.evaluation.assessment import Assessment
from workbench.evaluation.class_figures import ClassFigures, Use
from workbench.reports import columns
from workbench.reports.columns import Column
from workbench.reports.report_item import ReportItem
from workbench.reports.table import NO_EXAMPLES, Cell, Table

_HEADER = (
    columns.CLASS,
    Column("use", tr("Good enough for")),
    Column("found", tr("It finds")),
    Column("wrong", tr("Wrong finds")),
    Column("total_count", tr("Total count")),
    Column("photo_count", tr("A photo's count")),
    Column("advice", tr("Would help most")),
)
_USES = {
    Use.UNKNOWN: tr("Too few boxes to tell"),
    Use.NOTHING: tr("Nothing yet"),
    Use.SUGGESTING: tr("Suggesting boxes"),
    Use.SCREENING: tr("Picking out photos"),
    Use.COMPARING: tr("Comparing blocks"),
    Use.COUNTING: tr("Reporting counts"),
}
_NOTHING_TO_SAY = "–"


def item(assessment: Assessment) -> ReportItem:
    return ReportItem(
        id=f"assessment_{assessment.run}",
        title=tr("Run {run}, class by class", run=assessment.run),
        about=f"{assessment.headline} {assessment.basis}",
        table=table(assessment),
    )


def table(assessment: Assessment) -> Table:
    rows: list[list[Cell]] = [
        [
            name,
            _USES[figures.use],
            _share(figures.found, figures.boxes) or NO_EXAMPLES,
            _share(figures.wrong, figures.finds) or _NOTHING_TO_SAY,
            *_counts(figures),
            _advice_text(assessment.advice[name]) if assessment.advice else _NOTHING_TO_SAY,
        ]
        for name, figures in assessment.figures.items()
    ]
    return Table(_HEADER, rows, text_columns=len(_HEADER))


def _share(part: int, whole: int) -> str:
    if not whole:
        return ""
    return tr("{share:.0%} ({part:,} of {whole:,})", share=part / whole, part=part, whole=whole)


def _counts(figures: ClassFigures) -> tuple[str, str]:
    bias, error = figures.count_bias, figures.count_error
    if bias is None or error is None:
        return _NOTHING_TO_SAY, _NOTHING_TO_SAY
    if abs(bias) <= 0.005:
        total = tr_as("of a count", "right")
    elif bias > 0:
        total = tr("{share:.0%} too high", share=bias)
    else:
        total = tr("{share:.0%} too low", share=-bias)
    return total, tr("off by {share:.0%}", share=error)


def _advice_text(advice: Advice) -> str:
    evidence = advice.evidence
    match advice.reason:
        case Reason.STILL_LEARNING:
            return tr("More minutes")
        case Reason.FEW_ERRORS:
            return tr("Nothing: few errors in validation")
        case Reason.NEW_LABELS:
            return tr_n(
                "Training again: {count} new box",
                "Training again: {count} new boxes",
                evidence.new_boxes,
            )
        case Reason.FEW_TRAINING_BOXES:
            return tr_n(
                "More labels: only {count} training box",
                "More labels: only {count} training boxes",
                evidence.training_boxes,
            )
        case Reason.FEW_TRAINING_PHOTOS:
            return tr_n(
                "More labels: only {count} training photo",
                "More labels: only {count} training photos",
                evidence.training_photos,
            )
        case Reason.OPEN_ISSUES:
            return tr_n(
                "Checking labels: {count} likely mistake",
                "Checking labels: {count} likely mistakes",
                evidence.open_issues or 0,
            )
        case Reason.DISAGREEMENTS:
            return tr_n(
                "Checking labels: {count} sure find is not in them",
                "Checking labels: {count} sure finds are not in them",
                evidence.disagreements,
            )
        case Reason.FEW_VALIDATION_BOXES:
            return tr_n(
                "Cannot tell from {count} validation box",
                "Cannot tell from {count} validation boxes",
                evidence.validation.boxes,
            )
        case Reason.CONFUSED if advice.remedy == Remedy.MEND_LABELS:
            return tr("Checking labels: taken for “{other}”", other=evidence.confused_with)
        case Reason.CONFUSED:
            return tr("More labels: taken for “{other}”", other=evidence.confused_with)
        case Reason.LEVELLED_OFF:
            return tr("More labels")
