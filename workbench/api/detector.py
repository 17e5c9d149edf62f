"""What a detector plugin declares. Nothing here loads torch."""

from dataclasses import dataclass

from workbench.domain.errors import UserError
from workbench.domain.recipe import Recipe, Switches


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

    def chosen(self, switches: Switches) -> Switches:
        """A value for every switch: the one given, or else the default recipe's."""
        choices = {switch.name: switch.choices for switch in self.switches}
        for name, value in switches.items():
            if name not in choices:
                raise UserError(f"{self.title} has no switch “{name}”; use {', '.join(choices)}.")
            if value not in choices[name]:
                allowed = " or ".join(map(str, choices[name]))
                raise UserError(f"The switch “{name}” cannot be {value}; choose {allowed}.")
        return {**self.recipe.switches, **switches}
