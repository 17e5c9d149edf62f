"""GFCD-YOLOXS (Applied Sciences 2023, 13, 5978). This file loads without torch."""

from workbench.api.detector import Detector, Switch
from workbench.domain.recipe import DEFAULT_AUGMENTATION, Augmentation, Recipe, Switches

_WHOLE: Switches = {"focus": True, "attention": "cbam", "residual_edges": 2}

DETECTOR = Detector(
    name="gfcd-yoloxs",
    title="GFCD-YOLOXS",
    module=f"{__name__}.network",
    switches=(
        Switch("focus", "FOCUS links in the backbone"),
        Switch("attention", "Attention in the head", ("cbam", "se", "ca", "none")),
        Switch("residual_edges", "Residual edges in each branch of the head", (2, 1, 0)),
    ),
    recipe=Recipe(
        "gfcd-yoloxs",
        _WHOLE,
        size=320,
        minutes=10,
        batch=8,
        learning_rate=0.001,
        momentum=0.9,
        weight_decay=0.05,
        final_rate=0.05,
        nms_iou=0.5,
        augmentation=DEFAULT_AUGMENTATION,
        mixing_ends=0.8,
    ),
    published=Recipe(
        "gfcd-yoloxs",
        _WHOLE,
        size=416,
        epochs=300,
        batch=8,
        optimizer="sgd",
        learning_rate=0.00125,
        warmup=0.01,
        final_rate=0.01,
        momentum=0.937,
        weight_decay=0.0005,
        ema=0.9999,
        nms_iou=0.5,
        augmentation=Augmentation(
            flip=0.5,
            rotation=10,
            scale=1.0,
            crop=0.1,
            noise=0.2,
            hue=0.1,
            saturation=0.7,
            brightness=0.4,
            mosaic=0.5,
            mixup=0.25,
        ),
        mixing_ends=0.5,
    ),
)
