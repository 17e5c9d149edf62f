"""What a detector plugin declares. Nothing here loads torch."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from workbench.domain.errors import UserError
from workbench.domain.i18n import tr
from workbench.domain.recipe import Recipe, Switches


class Role(Enum):
    """What a detector is chosen for, where the user names none."""

    FAST_START = auto()
    """The one click trains the first of these."""
    GIVEN_TIME = auto()
    """These get the time that it leaves, if that is enough."""
    SUGGESTS = auto()
    """The first of these is the background model, and cross-validates the labels."""
    LAST_RESORT = auto()
    """The first of these trains when no pretrained weights can be had."""
    BASELINE = auto()
    """The papers' detectors are studied beside these."""


@dataclass(frozen=True)
class Switch:
    """A part of the network that can be left out or exchanged."""

    name: str
    title: str
    choices: tuple[bool | int | str, ...] = (True, False)
    label: str = ""
    """One to three words for a form, where `title` is the explanation."""
    choice_titles: Mapping[str, str] = field(default_factory=dict, hash=False)
    """What people see for the choices that are strings."""


@dataclass(frozen=True)
class Weights:
    """A file of pretrained weights."""

    title: str
    source: str
    """A URL, or `OWNER/MODEL` for that model's `model.safetensors` at huggingface.co."""
    sha256: str
    size: int
    """In bytes."""
    licence: str
    revision: str = "main"
    """At huggingface.co, the commit that has this file. A branch may come to hold another."""


@dataclass(frozen=True)
class Start:
    """One way for a run to begin."""

    title: str
    weights: tuple[Weights, ...] = ()
    switches: Switches = field(default_factory=dict)
    """Those that the weights need."""
    suffix: str = ""
    """For the run's name, where this is not the paper's network."""
    on_request: bool = False
    """It is taken only as published, or where a switch rules out the other starts."""


SCRATCH = Start(tr("random weights"))


@dataclass(frozen=True)
class DatasetStatistics:
    """What a recipe is chosen from. It knows the training photos only."""

    photos: int
    classes: int
    longest: float
    """The median photo's longer edge, in pixels."""
    small: float
    """The edge of a small box, as a share of its photo's longer edge: a tenth are smaller."""
    typical: float
    """Likewise the median."""
    large: float
    """Likewise the longer edge of a large box: a hundredth are larger."""
    work: float
    """The minutes that there are, counted in minutes of two CPU cores with bf16."""
    size: int | None = None
    """The size that the user has asked for."""
    class_sizes: tuple[tuple[float, ...], ...] = ()
    """For each class that has boxes, 20 evenly spaced quantiles of their edges, as `small` is."""
    organs: tuple[int, ...] = ()
    lesions: tuple[int, ...] = ()
    """The classes of those kinds, if both kinds have outlines. `tune` may put them in a recipe."""


@dataclass(frozen=True)
class Detector:
    """The object that a `workbench.detectors` entry point names."""

    name: str
    title: str
    module: str
    """The module with the torch code, which only a worker imports. See `workbench.api.model`."""
    switches: tuple[Switch, ...]
    recipe: Recipe
    """The default: made for a few hundred photos and a few minutes."""
    published: Recipe | None = None
    """The paper's network and settings."""
    starts: tuple[Start, ...] = (SCRATCH,)
    """The best first. A run takes the first whose weights can be had."""
    prefer: Callable[[DatasetStatistics], Start | None] = lambda _: None
    """A start to try before the others, for these photos and this time."""
    tune: Callable[[Recipe, DatasetStatistics], Recipe] = lambda recipe, _: recipe
    """Fits the default recipe, with its start's switches, to the photos and the time."""
    ablations: Mapping[str, Mapping[str, Switches]] = field(default_factory=dict)
    """The paper's, by name: each row's title and switches, with the baseline first."""
    ablation_titles: Mapping[str, str] = field(default_factory=dict)
    """What people see for the ablations' names."""
    roles: tuple[Role, ...] = ()
    priority: int = 0
    """Among the detectors with one role, the highest comes first, and equals go by name."""
    api_version: int = 1
    """The `workbench.api.API_VERSION` that the plugin was written for."""
    faster: Callable[[Recipe], tuple[Switches, float]] = lambda _: ({}, 1.0)
    """For a run's field model: switches that its weights also suit, and the speed that they gain.

    A smaller size gives the rest.
    """

    def chosen(self, switches: Switches) -> Switches:
        """A value for every switch: the one given, or else the default recipe's."""
        choices = {switch.name: switch.choices for switch in self.switches}
        for name, value in switches.items():
            if name not in choices:
                raise UserError(
                    tr(
                        "{detector} has no switch “{name}”; use {switches}.",
                        detector=self.title,
                        name=name,
                        switches=", ".join(choices),
                    )
                )
            if value not in choices[name]:
                raise UserError(
                    tr(
                        "The switch “{name}” cannot be {value}; choose {choices}.",
                        name=name,
                        value=value,
                        choices=alternatives(choices[name]),
                    )
                )
        return {**self.recipe.switches, **switches}


def alternatives(names: Iterable[object]) -> str:
    """A list to choose one from, such as “a or b or c”."""
    first, *others = [str(name) for name in names] or [""]
    for other in others:
        first = tr("{first} or {second}", first=first, second=other)
    return first
