"""All that a page or a report shows of a season, whether a project keeps it or not."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from PIL import Image

from workbench.agronomy.season import At, Season
from workbench.agronomy.season_notes import SeasonNotes
from workbench.domain.palette import class_colour
from workbench.domain.scale import Scale
from workbench.imaging.decode import open_photo, upright
from workbench.imaging.problems import FileProblem
from workbench.inference.card import ModelCard
from workbench.inference.predictor import PhotoDetections


@dataclass(frozen=True, kw_only=True)
class Origin:
    """How a survey was made."""

    title: str
    model: str
    """The model file's name."""
    card: ModelCard
    confidence: float | None
    """None where the card's thresholds held."""
    frames: int = 0
    problems: Sequence[FileProblem | str] = ()

    @property
    def thresholds(self) -> tuple[float, ...]:
        if self.confidence is None:
            return self.card.class_thresholds
        return (self.confidence,) * len(self.card.classes)


@dataclass(frozen=True, eq=False, kw_only=True)
class Results:
    season: Season
    origins: Sequence[Origin]
    """One for each of its surveys."""
    detections: Callable[[At], PhotoDetections]
    """With a person's boxes in place of the model's, where she has answered."""
    notes: SeasonNotes = field(default_factory=SeasonNotes)
    scale: Scale | None = None
    colours: Mapping[str, str] = field(default_factory=dict)
    """A project's, by class."""

    def class_colours(self, card: ModelCard) -> list[str]:
        return [self.colours.get(name, class_colour(n)) for n, name in enumerate(card.classes)]

    def colour_of(self, group: str) -> str:
        """A group of several classes has that of the first."""
        card = next(each.card for each in self.origins[::-1] if group in each.card.groups.positions)
        return self.class_colours(card)[card.groups.listed[card.groups.positions[group]].members[0]]

    def picture(self, at: At, edge: int, *, captioned: bool = False) -> Image.Image:
        """The photo with its boxes. Raises `UnreadablePhoto` if it has moved."""
        detections = self.detections(at)
        with open_photo(detections.path) as image:
            resized = upright(image, edge)
        colours = self.class_colours(detections.card)
        return detections.draw(resized, self.scale, captioned=captioned, colours=colours)
