"""Finds plugins through their entry points."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from typing import Generic, TypeVar

from workbench.api.detector import Detector
from workbench.api.format import Format
from workbench.domain.errors import UserError

Plugin = TypeVar("Plugin")


@dataclass(frozen=True)
class Plugins(Generic[Plugin]):
    kind: str
    loaded: Mapping[str, Plugin]
    broken: tuple[str, ...]
    """A sentence for each plugin that did not load."""

    def named(self, name: str) -> Plugin:
        if name not in self.loaded:
            raise UserError(f"There is no {self.kind} “{name}”; choose {' or '.join(self.loaded)}.")
        return self.loaded[name]


def discover(kind: str, record: type[Plugin]) -> Plugins[Plugin]:
    loaded, broken = {}, []
    for entry in sorted(entry_points(group=f"workbench.{kind}s"), key=lambda entry: entry.name):
        try:
            plugin = entry.load()
            if not isinstance(plugin, record):
                raise TypeError(f"{entry.value} is not a {record.__name__}")
            loaded[entry.name] = plugin
        except Exception as error:  # A stranger's code can raise anything.
            broken.append(f"The {kind} plugin “{entry.name}” did not load ({error}).")
    return Plugins(kind, loaded, tuple(broken))


@cache
def detectors() -> Plugins[Detector]:
    return discover("detector", Detector)


@cache
def formats() -> Plugins[Format]:
    return discover("format", Format)
