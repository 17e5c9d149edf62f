"""Finds plugins through their entry points."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Generic, Literal, TypeVar

from workbench.api import API_VERSION
from workbench.api.detector import Detector, Role, alternatives
from workbench.api.format import Format
from workbench.domain.errors import UserError
from workbench.domain.i18n import tr

Plugin = TypeVar("Plugin")
Kind = Literal["detector", "format"]


@dataclass(frozen=True)
class Plugins(Generic[Plugin]):
    kind: Kind
    loaded: Mapping[str, Plugin]
    broken: tuple[str, ...]
    """A sentence for each plugin that did not load."""

    def named(self, name: str) -> Plugin:
        if name in self.loaded:
            return self.loaded[name]
        values = {"name": name, "choices": alternatives(self.loaded)}
        if self.kind == "detector":
            raise UserError(tr("There is no detector “{name}”; choose {choices}.", **values))
        raise UserError(tr("There is no format “{name}”; choose {choices}.", **values))


def discover(kind: Kind, record: type[Plugin]) -> Plugins[Plugin]:
    loaded, broken = {}, []
    for entry in sorted(entry_points(group=f"workbench.{kind}s"), key=lambda entry: entry.name):
        try:
            plugin = entry.load()
            if not isinstance(plugin, record):
                raise TypeError(f"{entry.value} is not a {record.__name__}")  # not translated
        except Exception as error:  # A stranger's code can raise anything.
            broken.append(_failure_message(kind, entry, error))
            continue
        version = getattr(plugin, "api_version", 1)
        if version > API_VERSION:
            broken.append(
                tr(
                    "The plugin “{name}” needs version {needed} of the plugin API, and this "
                    "program has version {version}; update Orchard Workbench to use it.",
                    name=entry.name,
                    needed=version,
                    version=API_VERSION,
                )
            )
        else:
            loaded[entry.name] = plugin
    return Plugins(kind, loaded, tuple(broken))


def _failure_message(kind: Kind, entry: EntryPoint, error: Exception) -> str:
    values = {"name": entry.name, "error": error}
    if kind == "detector":
        return tr("The detector plugin “{name}” did not load ({error}).", **values)
    return tr("The format plugin “{name}” did not load ({error}).", **values)


@cache
def detectors() -> Plugins[Detector]:
    return discover("detector", Detector)


@cache
def formats() -> Plugins[Format]:
    return discover("format", Format)


def detectors_with(role: Role) -> list[Detector]:
    """Those that declare this role, the first choice first. There may be none."""
    return [detector for detector in _by_priority() if role in detector.roles]


def detector_for(role: Role) -> Detector:
    """The first choice for this role. Where none declares it, any installed detector serves."""
    candidates = detectors_with(role) or _by_priority()
    if not candidates:
        missing = tr("No detector is installed; install Orchard Workbench again.")
        raise UserError(" ".join([*detectors().broken, missing]))
    return candidates[0]


def _by_priority() -> list[Detector]:
    return sorted(detectors().loaded.values(), key=lambda each: (-each.priority, each.name))
