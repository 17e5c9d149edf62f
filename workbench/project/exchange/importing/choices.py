"""The user's answers to what an import asks."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from workbench.domain.classes import ClassRole


@dataclass(frozen=True)
class Choices:
    names: Mapping[str, str] = field(default_factory=dict)
    """The project's name for a class of the source, by its key, where the two differ."""
    listed_are_healthy: bool = False
    replace: bool = False
    """Whether the import's labels win over those that a photo already has."""
    look_again: bool | None = None
    """Whether new classes reopen the photos that were done; None if the user was not asked."""
    roles: Mapping[str, ClassRole] = field(default_factory=dict)
    """The kind and organ of each class that the import adds, by the source's key."""
