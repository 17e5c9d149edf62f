"""The tabs that show the season's figures: the latest visit, and the map."""

from functools import partial

from workbench.agronomy.estimation import Basis
from workbench.agronomy.outlook import Outlook, outlook, ranked_groups
from workbench.agronomy.season import At
from workbench.domain.i18n import tr
from workbench.inference.results import Results
from workbench.reports import survey_tables
from workbench.reports import survey_words as words
from workbench.reports.report_item import LazyItem, ReportItem
from workbench.ui.chart import Chart, late
from workbench.ui.pages.survey.model import SeasonModel, SeasonTab
from workbench.ui.report_panel import ReportPanel
from workbench.ui.widgets import button, card, choice, column, label, row, set_options


def outlook_in(model: SeasonModel) -> Outlook:
    return outlook(model.stored.season, model.group, model.measure, model.stored.notes)


class LatestTab(SeasonTab):
    def __init__(self, model: SeasonModel) -> None:
        super().__init__(model)
        self.conclusion, self.certainty = (
            label(style="strong", wrap=True),
            label("", "muted", wrap=True),
        )
        self.panel = ReportPanel()
        self.panel.picked.connect(model.places_wanted)
        self.check_button = button(tr("Make a spot check"))
        basis = row((self.certainty, 1), self.check_button)
        self.setLayout(column(card(self.conclusion, basis), (card(self.panel), 1)))

    def refresh(self) -> None:
        results, now = self.model.stored.results, outlook_in(self.model)
        self.conclusion.setText(words.conclusion(results.season, now))
        certainty = words.certainty(results, [now.overall] if now.overall else [])
        sentences = certainty, *words.cautions(results), words.incidence_advice(results.season)
        self.certainty.setText(" ".join(filter(None, sentences)))
        self.check_button.setVisible(bool(now.overall and now.overall.basis != Basis.SPOT_CHECK))
        self.panel.offer(_items(results, now))


def _items(results: Results, now: Outlook) -> list[LazyItem]:
    season, scale = results.season, results.scale

    def blocks(**names: str) -> ReportItem:
        draw = late("survey_charts:draw_blocks", season, now, results.colour_of(now.group.name))
        about = tr("Each block at its latest visit. A click opens its photos.")
        table = survey_tables.latest_by_block(season, now)
        return ReportItem(**names, about=about, table=table, draw=draw)

    def classes(**names: str) -> ReportItem:
        table = survey_tables.latest_by_class(season, ranked_groups(season), scale)
        return ReportItem(
            **names, about=tr("All blocks of the latest visit."), table=table, draw=None
        )

    def visits(**names: str) -> ReportItem:
        table = survey_tables.by_block_and_date(season, now.group, scale)
        return ReportItem(
            **names, about=tr("A double click opens the photos."), table=table, draw=None
        )

    def errors(**names: str) -> ReportItem:
        origin = results.origins[-1]
        table = survey_tables.reliability(origin.card)
        return ReportItem(**names, about=words.describe_model(origin), table=table, draw=None)

    offered = (
        ("blocks", tr("Blocks"), blocks),
        ("classes", tr("All classes"), classes),
        ("visits", tr("By block and date"), visits),
        ("model_errors", tr("The model's errors"), errors),
    )
    return [
        LazyItem(key, title, partial(make, id=key, title=title)) for key, title, make in offered
    ]


class MapTab(SeasonTab):
    def __init__(self, model: SeasonModel) -> None:
        super().__init__(model)
        self._photos: list[At] = []
        self.visit = choice(tr("Visit"), self.refresh)
        self.chart = Chart(tr("Map"))
        self.chart.picked.connect(lambda dots: model.photo_wanted.emit(self._photos[dots[0]]))
        about = label(tr("A dot is a photo, and a click opens it."), "muted")
        top = row(self.visit, about, None, button(tr("Save…"), self.chart.save))
        self.setLayout(column(card(top, (self.chart, 1))))

    def refresh(self) -> None:
        results, group = self.model.stored.results, self.model.group
        season, visits = results.season, results.season.visits
        known = self.visit.count()
        set_options(self.visit, [(words.visit_title(visits[day]), day) for day in reversed(visits)])
        if self.visit.count() != known:
            self.visit.setCurrentIndex(0)
        photos = self._photos = season.located(visits.get(self.visit.currentData(), []))
        colour = results.colour_of(group.name)
        self.chart.click_areas = []  # They were positions in another list.
        self.chart.plot(late("survey_map:draw_map", season, photos, group, colour))
