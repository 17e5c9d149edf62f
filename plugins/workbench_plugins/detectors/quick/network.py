"""Builds the network that the switch `trunk` names."""

from collections.abc import Callable

from workbench.api.model import DetectionModel
from workbench.domain.recipe import Switches
from workbench_plugins.detectors.quick import DETECTOR
from workbench_plugins.detectors.quick.detail import Detail
from workbench_plugins.detectors.quick.one_view import FrozenOneView, OneView
from workbench_plugins.detectors.quick.two_views import TwoViews

_NETWORKS: dict[str, Callable[[int, Switches], DetectionModel]] = {
    "two-views": TwoViews,
    "mobilenet": Detail,
    "dino": FrozenOneView,
    "resnet": OneView,
    "fused": OneView,
}


def build(classes: int, switches: Switches) -> DetectionModel:
    chosen = DETECTOR.chosen(switches)
    return _NETWORKS[str(chosen["trunk"])](classes, chosen)
