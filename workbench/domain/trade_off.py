"""How the user weighs a miss against a false alarm."""

from enum import StrEnum

from workbench.domain.i18n import tr, tr_as


class TradeOff(StrEnum):
    """In order, from the highest thresholds to the lowest."""

    FEWEST_FALSE_ALARMS = "fewest-false-alarms"
    FEWER_FALSE_ALARMS = "fewer-false-alarms"
    BALANCED = "balanced"
    FEWER_MISSES = "fewer-misses"
    FEWEST_MISSES = "fewest-misses"

    @property
    def beta(self) -> float:
        """Of the F-score that its thresholds maximise."""
        return _BETAS[self]

    @property
    def label(self) -> str:
        return _LABELS[self]


_BETAS = dict(zip(TradeOff, (1 / 3, 1 / 1.75, 1.0, 1.75, 3.0), strict=True))
_LABELS = {
    TradeOff.FEWEST_FALSE_ALARMS: tr("Fewest false alarms"),
    TradeOff.FEWER_FALSE_ALARMS: tr("Fewer false alarms"),
    TradeOff.BALANCED: tr_as("misses against false alarms", "Balanced"),
    TradeOff.FEWER_MISSES: tr("Fewer misses"),
    TradeOff.FEWEST_MISSES: tr("Fewest misses"),
}
