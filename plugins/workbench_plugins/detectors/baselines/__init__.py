"""torchvision's detectors that the papers compare with. This file loads without torch."""

from dataclasses import replace

from workbench.api.detector import SCRATCH, Detector, Role
from workbench.api.pretrained import BACKBONE, RESNET_STARTS
from workbench.domain.i18n import tr
from workbench.domain.recipe import DEFAULT_AUGMENTATION, Recipe
from workbench_plugins.detectors.tuning import tune_paper_detector

_BACKBONE = replace(BACKBONE, title=tr("Backbone: an ImageNet one"), choices=BACKBONE.choices[1:])


def _baseline(name: str, title: str) -> Detector:
    """It trains only where it is asked for."""
    return Detector(
        name=name,
        title=title,
        module=f"{__name__}.{name.replace('-', '_')}",
        api_version=2,
        roles=(Role.BASELINE,),
        priority=-1,
        switches=(_BACKBONE,),
        recipe=Recipe(
            name,
            {"backbone": "resnet18"},
            size=320,
            epochs=1000,
            batch=4,
            learning_rate=0.0003,
            momentum=0.9,
            weight_decay=0.05,
            final_rate=0.05,
            nms_iou=0.5,
            augmentation=DEFAULT_AUGMENTATION,
            mixing_ends=0.8,
        ),
        starts=(*RESNET_STARTS, SCRATCH),
        tune=tune_paper_detector,
    )


FASTER_RCNN = _baseline("faster-rcnn", "Faster R-CNN")  # not translated
RETINANET = _baseline("retinanet", "RetinaNet")  # not translated
SSD = _baseline("ssd", "SSD")
