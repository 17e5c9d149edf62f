"""GFCD-YOLOXS (Applied Sciences 2023, 13, 5978). This file loads without torch."""

from itertools import compress, product

from workbench.api.detector import SCRATCH, Detector, Role, Start, Switch, Weights
from workbench.domain.i18n import tr, tr_as
from workbench.domain.recipe import DEFAULT_AUGMENTATION, Augmentation, Recipe, Switches
from workbench_plugins.detectors import warm

_FULL_MODEL: Switches = {"backbone": "own", "focus": True, "attention": "cbam", "residual_edges": 2}
_ABLATIONS: dict[str, dict[str, Switches]] = {
    "parts": {
        " + ".join(["YOLOX-s", *compress(("FOCUS", "CBAM", "DRES"), (focus, cbam, dres))]): {
            "backbone": "own",
            "focus": focus,
            "attention": "cbam" if cbam else "none",
            "residual_edges": 2 * dres,
        }
        for focus, cbam, dres in sorted(product((True, False), repeat=3), key=sum)
    },
    "attention": {name.upper(): {"attention": name} for name in ("cbam", "se", "ca")},
    "edges": {
        tr("Two residual edges"): {"residual_edges": 2},
        tr_as("residual edges", "One"): {"residual_edges": 1},
        tr_as("residual edges", "None"): {"residual_edges": 0},
    },
}

YOLOX_S = Weights(
    "COCO YOLOX-s",
    "https://github.com/Megvii-BaseDetection/YOLOX/releases/download/0.1.1rc0/yolox_s.pth",
    "f55ded7181e1b0c13285c56e7790b8f0e8f8db590fe4edb37f0b7f345c913a30",
    72_089_125,
    "Apache-2.0",
)

DETECTOR = Detector(
    name="gfcd-yoloxs",
    title="GFCD-YOLOXS",
    module=f"{__name__}.network",
    roles=(Role.GIVEN_TIME, Role.LAST_RESORT),
    priority=1,
    api_version=2,
    switches=(
        warm.BACKBONE,
        Switch("focus", tr("FOCUS links in the backbone"), label=tr("FOCUS links")),
        Switch(
            "attention",
            tr("Attention in the head"),
            ("cbam", "se", "ca", "none"),
            label=tr("Attention"),
            choice_titles={
                "cbam": "CBAM",
                "se": "SE",
                "ca": "CA",
                "none": tr_as("attention", "None"),
            },
        ),
        Switch(
            "residual_edges",
            tr("Residual edges in each branch of the head"),
            (2, 1, 0),
            label=tr("Residual edges"),
        ),
    ),
    recipe=Recipe(
        "gfcd-yoloxs",
        _FULL_MODEL,
        size=320,
        epochs=1000,
        batch=8,
        learning_rate=0.001,
        momentum=0.9,
        weight_decay=0.05,
        final_rate=0.05,
        nms_iou=0.6,
        augmentation=DEFAULT_AUGMENTATION,
        mixing_ends=0.8,
        frozen=0.05,
        pretrained_rate=0.2,
    ),
    starts=(*warm.STARTS, Start(YOLOX_S.title, (YOLOX_S,), on_request=True), SCRATCH),
    prefer=warm.prefer,
    tune=warm.tune,
    ablations=_ABLATIONS,
    ablation_titles={"parts": tr("parts"), "attention": tr("attention"), "edges": tr("edges")},
    published=Recipe(
        "gfcd-yoloxs",
        _FULL_MODEL,
        size=416,
        epochs=300,
        batch=8,
        optimizer="sgd",
        learning_rate=0.00125,
        warmup=0.01,
        frozen=50 / 300,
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
