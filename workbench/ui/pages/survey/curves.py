"""Each block's curve, with the action threshold and the notes on sprays and growth stages."""

from datetime import date
from functools import partial

from PySide6.QtCore import QDate
from PySide6.QtWidgets import QDateEdit, QLineEdit, QListWidget

from workbench.agronomy.season_notes import Event, EventKind
from workbench.agronomy.survey import place_title
from workbench.domain.errors import UserError
from workbench.domain.i18n import tr
from workbench.project.survey.seasons import parse_threshold
from workbench.reports.survey_words import level_text
from workbench.ui import dialogs
from workbench.ui.chart import Chart, late
from workbench.ui.pages.survey.figures import outlook_in
from workbench.ui.pages.survey.model import SeasonModel, SeasonTab
from workbench.ui.widgets import button, card, choice, label, row, set_options


def date_field() -> QDateEdit:
    field = QDateEdit(QDate.currentDate())
    field.setCalendarPopup(True)
    field.setDisplayFormat("yyyy-MM-dd")  # not translated
    field.setAccessibleName(tr("Date"))
    field.setMinimumHeight(30)
    return field


def date_in(field: QDateEdit) -> date:
    return date(field.date().year(), field.date().month(), field.date().day())


class CurvesTab(SeasonTab):
    def __init__(self, model: SeasonModel) -> None:
        super().__init__(model)
        self.block = choice(tr("Block"), self.refresh)
        self.chart = Chart(tr("Over the season"))
        self.chart.picked.connect(model.places_wanted)
        self.threshold = label(wrap=True)
        self.events = QListWidget()
        self.events.setWordWrap(True)
        self.events.setAccessibleName(tr("Sprays and growth stages"))
        self.events.itemSelectionChanged.connect(self._enable)
        self._delete_button = button(tr("Delete the note"), self._delete)
        about = label(tr("Whiskers are 95% intervals. A click on a dot opens its photos."), "muted")
        top = row(self.block, about, None, button(tr("Save…"), self.chart.save))
        notes = card(
            label(tr("Action threshold"), "heading"),
            self.threshold,
            button(tr("Set the threshold…"), self._ask_threshold),
            label(tr("Sprays and growth stages"), "heading"),
            (self.events, 1),
            button(tr("Note a spray…"), partial(self._ask_event, EventKind.SPRAY)),
            button(tr("Note a growth stage…"), partial(self._ask_event, EventKind.STAGE)),
            self._delete_button,
            width=290,
        )
        self.setLayout(row((card(top, (self.chart, 1)), 1), notes))

    def refresh(self) -> None:
        stored, now = self.model.stored, outlook_in(self.model)
        set_options(self.block, self._blocks())
        given = stored.season, now, stored.notes.events
        block = self.block.currentData() or None
        self.chart.plot(late("survey_charts:draw_curves", *given, block=block))
        level = tr("none") if now.threshold is None else level_text(now.threshold, now.measure)
        self.threshold.setText(
            tr(
                "{name}, {measure}: {level}",
                name=now.group.title,
                measure=now.measure.title,
                level=level,
            )
        )
        self.events.clear()
        for each in stored.notes.events:
            heading = ", ".join(filter(None, (str(each.day), each.kind.label, each.block)))
            self.events.addItem(f"{heading}\n{each.text}".strip())
        self._enable()

    def _blocks(self) -> list[tuple[str, str]]:
        blocks = dict.fromkeys(place.block for place in self.model.stored.season.places)
        return [(tr("All blocks"), ""), *((place_title(each), each) for each in blocks)]

    def _enable(self) -> None:
        self._delete_button.setEnabled(bool(self.events.selectedItems()))

    def _ask_threshold(self) -> None:
        group, measure = self.model.group, self.model.measure
        thresholds = dict(self.model.stored.notes.thresholds)
        earlier = thresholds.pop(group.name, None)
        field = QLineEdit(f"{earlier.value:g}" if earlier and earlier.measure == measure.id else "")
        field.setAccessibleName(measure.column_title)
        about = tr(
            "The level of {name} at which you would act. Blocks are compared with it; the program "
            "gives no advice. Leave it empty for none.",
            name=group.title,
        )

        def check() -> str | None:
            thresholds.pop(group.name, None)
            try:
                if field.text().strip():
                    thresholds[group.name] = parse_threshold(field.text(), measure)
            except UserError as error:
                return str(error)
            return None

        parts = label(about, wrap=True), row(label(measure.column_title), field)
        if dialogs.form(self, tr("Action threshold"), tr("Save"), *parts, check=check):
            self.model.change_notes(thresholds=thresholds)

    def _ask_event(self, kind: EventKind) -> None:
        text, day = QLineEdit(maxLength=200), date_field()
        block = choice(tr("Block"), options=self._blocks())
        text.setAccessibleName(kind.label)
        is_spray = kind == EventKind.SPRAY
        text.setPlaceholderText(tr("Product and dose") if is_spray else tr("Such as BBCH 65"))
        if dialogs.form(self, kind.label, tr("Save"), text, row(day, (block, 1))):
            event = Event(date_in(day), kind, text.text().strip(), block.currentData())
            self.model.change_notes(events=tuple(sorted({*self.model.stored.notes.events, event})))

    def _delete(self) -> None:
        events, chosen = self.model.stored.notes.events, self.events.currentRow()
        self.model.change_notes(events=(*events[:chosen], *events[chosen + 1 :]))
