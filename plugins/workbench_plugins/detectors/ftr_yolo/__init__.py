"""FTR-YOLO (Liu, Yu and Geng, 2024). This file loads without torch."""

from workbench.api.detector import SCRATCH, Detector, Role, Switch
from workbench.domain.i18n import tr
from workbench.domain.recipe import DEFAULT_AUGMENTATION, Augmentation, Recipe, Switches
from workbench_plugins.detectors import warm

_FULL_MODEL: Switches = {
    "backbone": "own",
    "lds": True,
    "re": True,
    "ghost": True,
    "encoder": True,
    "neck": "osa",
    "head": "itap",
    "assigner": "tal",
}
_V5_HEAD: Switches = {"head": "plain", "assigner": "simota"}
_V5_NECK: Switches = {**_V5_HEAD, "encoder": False, "neck": "c3"}
_VOVNET: Switches = {**_V5_NECK, "backbone": "own", "lds": False, "re": False, "ghost": False}
_ABLATIONS: dict[str, dict[str, Switches]] = {
    "backbone": {
        "VoVNet": _VOVNET,
        "+ LDS": {**_VOVNET, "lds": True},
        "+ RE-OSA": {**_VOVNET, "re": True},
        "+ Ghost": {**_VOVNET, "ghost": True},
        tr("All three"): {**_V5_NECK, "backbone": "own"},
    },
    "neck": {
        tr("YOLOv5's neck"): _V5_NECK,
        tr("+ encoder"): {**_V5_NECK, "encoder": True},
        tr("+ OSA neck"): {**_V5_NECK, "neck": "osa"},
        tr("Both"): _V5_HEAD,
    },
    "head": {
        tr("Plain head, SimOTA"): _V5_HEAD,
        "+ ITAP": {**_V5_HEAD, "head": "itap"},
        "+ TAL": {**_V5_HEAD, "assigner": "tal"},
        tr("ITAP and TAL"): {},
    },
}

DETECTOR = Detector(
    name="ftr-yolo",
    title="FTR-YOLO",
    module=f"{__name__}.network",
    roles=(Role.GIVEN_TIME,),
    api_version=2,
    switches=(
        warm.BACKBONE,
        Switch(
            "lds", tr("Learnt downsampling (LDS) in the backbone"), label=tr("Learnt downsampling")
        ),
        Switch(
            "re",
            tr("Shortcuts and channel attention (RE) in the backbone"),
            label=tr("Shortcuts and attention"),
        ),
        Switch("ghost", tr("Ghost convolutions in the backbone"), label=tr("Ghost convolutions")),
        Switch("encoder", tr("Transformer encoder"), label=tr("Encoder")),
        Switch(
            "neck",
            tr("Neck: GC-RE-OSA, or YOLOv5's C3"),
            ("osa", "c3"),
            label=tr("Neck"),
            choice_titles={"osa": "GC-RE-OSA", "c3": "C3"},
        ),
        Switch(
            "head",
            tr("Head: ITAP, or its two predictors alone"),
            ("itap", "plain"),
            label=tr("Head"),
            choice_titles={"itap": "ITAP", "plain": tr("Plain")},
        ),
        Switch(
            "assigner",
            tr("Assignment: task-aligned, or SimOTA"),
            ("tal", "simota"),
            label=tr("Assignment"),
            choice_titles={"tal": tr("Task-aligned"), "simota": "SimOTA"},
        ),
    ),
    recipe=Recipe(
        "ftr-yolo",
        _FULL_MODEL,
        size=256,
        epochs=1000,
        batch=8,
        learning_rate=0.0005,
        momentum=0.9,
        weight_decay=0.05,
        final_rate=0.05,
        nms_iou=0.6,
        augmentation=DEFAULT_AUGMENTATION,
    ),
    starts=(*warm.STARTS, SCRATCH),
    prefer=warm.prefer,
    tune=warm.tune,
    ablations=_ABLATIONS,
    ablation_titles={"backbone": tr("backbone"), "neck": tr("neck"), "head": tr("head")},
    published=Recipe(
        "ftr-yolo",
        _FULL_MODEL,
        size=640,
        epochs=200,
        batch=8,
        learning_rate=0.001,
        warmup=0.003,
        momentum=0.937,
        weight_decay=0.0005,
        ema=0.9998,
        nms_iou=0.7,
        augmentation=Augmentation(
            flip=0.5,
            flip_vertical=0.5,
            rotation=10,
            scale=0.25,
            shear=5,
            crop=0.1,
            pad=0.25,
            blur=0.2,
            multi_scale=0.2,
        ),
    ),
)
