"""What a detector plugin declares. Nothing here loads torch."""

from dataclasses import dataclass

from workbench.domain.recipe import Recipe


@dataclass(frozen=True)
class Switch:
    """A part of the network that can be left out or exchanged."""

    name: str
    title: str
    choices: tuple[bool | int | str, ...] = (True, False)


@dataclass(frozen=True)
class Weights:
    """Pretrained weights that a detector can start from."""

    title: str
    source: str
    sha256: str
    licence: str


@dataclass(frozen=True)
class Detector:
    """The object that a `workbench.detectors` entry point names."""

    name: str
    title: str
    module: str
    """The module with the torch code, which only a worker imports. See `workbench.nn.network`."""
    switches: tuple[Switch, ...]
    recipe: Recipe
    """The default: made for a few hundred photos and a few minutes."""
    published: Recipe | None = None
    """The paper's network and settings."""
    weights: tuple[Weights, ...] = ()
