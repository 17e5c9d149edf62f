"""What a class's boxes enclose, as the user has said it. Nothing is guessed from a name."""

from dataclasses import dataclass
from enum import StrEnum

from workbench.domain.i18n import tr, tr_as


class ClassKind(StrEnum):
    LESION = "lesion"
    """A spot on an organ."""
    DISEASED = "diseased"
    """A whole organ that is diseased."""
    HEALTHY = "healthy"
    """A whole organ that is healthy."""
    ORGAN = "organ"
    """A whole organ, whose lesions tell its state."""
    OBJECT = "object"
    """Something to count."""

    @property
    def title(self) -> str:  # type: ignore[override]
        return _TITLES[self]


_TITLES = {
    ClassKind.LESION: tr_as("class kind", "Lesion"),
    ClassKind.DISEASED: tr("Diseased organ"),
    ClassKind.HEALTHY: tr("Healthy organ"),
    ClassKind.ORGAN: tr_as("class kind", "Organ"),
    ClassKind.OBJECT: tr("Object to count"),
}


@dataclass(frozen=True)
class ClassRole:
    kind: ClassKind = ClassKind.OBJECT
    organ: str = ""
    """What is sampled, in the user's words, such as “vine leaf”. Empty until she names it."""

    @property
    def healthy(self) -> bool:
        return self.kind == ClassKind.HEALTHY
