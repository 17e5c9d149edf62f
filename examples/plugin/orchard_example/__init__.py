"""The detector's record. The window loads this file, so it must not import torch."""

from workbench.api.detector import Detector, Role, Switch
from workbench.domain.recipe import DEFAULT_AUGMENTATION, Recipe

DETECTOR = Detector(
    name="tiny",
    title="Tiny",
    module="orchard_example.network",
    switches=(Switch("width", "Channels in each layer", (16, 32)),),
    recipe=Recipe(
        "tiny", {"width": 16}, size=128, learning_rate=0.01, augmentation=DEFAULT_AUGMENTATION
    ),
    # With the default priority, it takes these roles only where no built-in detector does.
    roles=(Role.FAST_START, Role.SUGGESTS, Role.LAST_RESORT),
    api_version=2,
)
