"""Which of the season's photos are shown, and in what order."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QWidget

from workbench.agronomy.measures import Tally
from workbench.agronomy.season import At, Place, Season
from workbench.agronomy.survey import place_title
from workbench.domain.i18n import tr
from workbench.reports.survey_words import visit_title
from workbench.ui.widgets import choice, row, set_options

_KINDS = (
    (tr("All photos"), "all"),
    (tr("With this class"), "with"),
    (tr("Without it"), "without"),
    (tr("Left out"), "left_out"),
    (tr("Judged or mended"), "answered"),
)
_ORDERS = (
    (tr("By name"), "name"),
    (tr("Most boxes first"), "boxes"),
    (tr("Least sure first"), "doubt"),
)


class PhotoChoice(QWidget):
    def __init__(self, changed: Callable[[], object]) -> None:
        super().__init__()
        self.visit, self.block = choice(tr("Visit"), changed), choice(tr("Block"), changed)
        self.block.setMaximumWidth(200)
        self.kind, self.order = (
            choice(tr("Show"), changed, _KINDS),
            choice(tr("Order"), changed, _ORDERS),
        )
        self.setLayout(row(self.visit, self.block, self.kind, self.order))

    def offer(self, season: Season) -> None:
        visits = [(visit_title(season.visits[day]), day) for day in reversed(season.visits)]
        set_options(self.visit, [(tr("All visits"), ""), *visits])
        blocks = dict.fromkeys(place.block for place in season.places)
        set_options(self.block, [(tr("All blocks"), ""), *((place_title(b), b) for b in blocks)])

    def set_to(self, season: Season, places: Sequence[Place], kind: str = "all") -> None:
        """The narrowest choice that holds these places."""
        self.offer(season)
        visit = next((day for day, own in season.visits.items() if {*places} <= {*own}), "")
        blocks = {place.block for place in places}
        block = blocks.pop() if len(blocks) == 1 else ""
        for box, value in ((self.visit, visit), (self.block, block), (self.kind, kind)):
            box.setCurrentIndex(max(box.findData(value), 0))

    def chosen(self, season: Season, group: str) -> list[At]:
        places = season.visits.get(self.visit.currentData(), season.places)
        photos = season.photos_at([p for p in places if self.block.currentData() in ("", p.block)])
        surveys = season.surveys

        def boxes(at: At) -> float:
            position = surveys[at[0]].groups.positions.get(group)
            return (
                0 if position is None else surveys[at[0]].tallies_of(at[1])[position, Tally.BOXES]
            )

        match self.kind.currentData():
            case "with" | "without" as kind:
                counted = (at for at in photos if not surveys[at[0]].left_out[at[1]])
                photos = [at for at in counted if bool(boxes(at)) == (kind == "with")]
            case "left_out":
                photos = [at for at in photos if surveys[at[0]].left_out[at[1]]]
            case "answered":
                photos = [at for at in photos if at[1] in surveys[at[0]].answers]
        match self.order.currentData():
            case "boxes":
                return sorted(photos, key=boxes, reverse=True)
            case "doubt":
                return sorted(photos, key=lambda at: -season.photo(at).weight)
        return sorted(photos, key=lambda at: -at[0])  # A survey has its photos by name.
