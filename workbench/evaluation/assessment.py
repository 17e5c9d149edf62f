"""Whether a run is good enough, class by class, and what would help most."""

from collections.abc import Mapping
from dataclasses import dataclass

from workbench.domain.i18n import tr, tr_n
from workbench.domain.photo import Split
from workbench.evaluation.advice import Advice, Remedy, best_remedy
from workbench.evaluation.class_figures import ClassFigures
from workbench.evaluation.learning import Learning

_NAMED_CLASSES = 3


@dataclass(frozen=True, kw_only=True)
class Assessment:
    run: int
    split: Split | None
    """Of the photos that the figures are from. None without any."""
    photos: int
    figures: Mapping[str, ClassFigures]
    """By class name, as is `advice`."""
    learning: Learning | None = None
    """A rival has none, and gets no advice."""
    advice: Mapping[str, Advice]
    minutes: int = 0
    """For the next training."""

    @property
    def remedy(self) -> Remedy | None:
        return best_remedy(list(self.advice.values())) if self.advice else None

    @property
    def remedy_classes(self) -> list[str]:
        """Those that it is for, the one with most to gain first."""
        remedies = {self.remedy}
        if self.remedy == Remedy.MORE_LABELS:  # They also bring more validation boxes.
            remedies.add(Remedy.UNKNOWN)
        names = (name for name, advice in self.advice.items() if advice.remedy in remedies)
        return sorted(names, key=lambda name: -self.advice[name].evidence.shortfall)

    @property
    def can_go_on(self) -> bool:
        """Whether more minutes would help, even if something else would help more."""
        return self.learning is not None and self.learning.needs_time

    @property
    def headline(self) -> str:
        if self.learning is None:
            return tr("Run {run} is another program's, so there is no advice.", run=self.run)
        return f"{self.learning.describe(self.run)} {self._describe_remedy()}".strip()

    @property
    def basis(self) -> str:
        if self.split is None:
            return tr(
                "No photo with boxes was kept from training and scored, so there are no figures."
            )
        if self.split == Split.TEST:
            return tr_n(
                "The figures are from {count} test photo, and the advice from validation photos.",
                "The figures are from {count} test photos, and the advice from validation photos.",
                self.photos,
            )
        return tr_n(
            "The figures are from {count} validation photo, so they are optimistic.",
            "The figures are from {count} validation photos, so they are optimistic.",
            self.photos,
        )

    def _describe_remedy(self) -> str:
        worst = self.remedy_classes[:_NAMED_CLASSES]
        classes = ", ".join(tr("“{name}”", name=name) for name in worst)
        match self.remedy:
            case Remedy.MORE_MINUTES:
                return tr("More minutes would help most.")
            case Remedy.TRAIN_AGAIN:
                return tr("The labels have changed since, so training again would help most.")
            case Remedy.MORE_LABELS:
                return tr(
                    "More labelled photos would help most, first of {classes}.", classes=classes
                )
            case Remedy.MEND_LABELS:
                return tr(
                    "Checking the labels would help most, first of {classes}.", classes=classes
                )
            case Remedy.UNKNOWN:
                return tr(
                    "There are too few validation boxes of {classes} to tell what would help.",
                    classes=classes,
                )
            case Remedy.NONE:
                return tr("It makes few errors on the validation photos.")
        return ""
