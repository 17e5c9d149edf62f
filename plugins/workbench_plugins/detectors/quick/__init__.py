"""The quick detector, built for accuracy per minute. This file loads without torch."""

from workbench.api.detector import Detector, Role, Start, Switch
from workbench.api.pretrained import DINOV2, MOBILENET, RESNET18
from workbench.domain.i18n import tr
from workbench.domain.recipe import DEFAULT_AUGMENTATION, Recipe
from workbench_plugins.detectors import tuning
from workbench_plugins.detectors.quick import recipes

_STARTS = {
    trunk: Start(title, weights, {"trunk": trunk})
    for trunk, title, weights in (
        ("two-views", tr("DINOv2-S and MobileNetV3"), (DINOV2, MOBILENET)),
        ("fused", tr("DINOv2-S and ResNet-18"), (DINOV2, RESNET18)),
        ("dino", DINOV2.title, (DINOV2,)),
        ("mobilenet", MOBILENET.title, (MOBILENET,)),
        ("resnet", RESNET18.title, (RESNET18,)),
    )
}

DETECTOR = Detector(
    name="quick",
    title=tr("Quick"),
    module=f"{__name__}.network",
    roles=(Role.FAST_START, Role.SUGGESTS),
    priority=2,
    api_version=2,
    switches=(
        Switch(
            "trunk",
            tr("Frozen DINOv2 for large boxes, a network that learns for small ones, or both"),
            tuple(_STARTS),
            label=tr("Backbone"),
            choice_titles={
                "two-views": tr("Overview and detail"),
                "fused": tr("DINOv2 and ResNet-18"),
                "dino": "DINOv2",
                "mobilenet": "MobileNetV3",
                "resnet": "ResNet-18",
            },
        ),
        Switch(
            "reach",
            tr("Farthest edge of a box from its anchor point"),
            recipes.REGRESSION_RANGES,
            label=tr("Box range"),
        ),
        Switch(
            "mirror",
            tr("With a ResNet or a MobileNet, also look at each photo mirrored"),
            label=tr("Mirror too"),
        ),
        Switch(
            "overview",
            tr("With two views, the overview's longer edge in pixels"),
            recipes.OVERVIEW_SIZES,
            label=tr("Overview size"),
        ),
        Switch(
            "large",
            tr("With two views, the overview finds boxes from this percentage of the photo's edge"),
            recipes.LARGE_PERCENTAGES,
            label=tr("Large from"),
        ),
        Switch(
            "severity",
            tr("With two views, also learn the outlines of organs and lesions"),
            label=tr("Severity"),
        ),
    ),
    recipe=Recipe(
        "quick",
        {
            "trunk": "dino",
            "reach": 384,
            "mirror": False,
            "overview": 352,
            "large": 12,
            "severity": True,
        },
        size=352,
        epochs=5000,
        reuse=5,
        optimizer="muon",
        learning_rate=0.003,
        pretrained_rate=tuning.RESNET_RATE,
        momentum=0.9,
        weight_decay=0.05,
        final_rate=0.02,
        nms_iou=0.55,
        augmentation=DEFAULT_AUGMENTATION,
    ),
    starts=tuple(_STARTS.values()),
    prefer=lambda statistics: _STARTS[recipes.backbone(statistics)],
    tune=recipes.tune,
    faster=recipes.faster,
)
