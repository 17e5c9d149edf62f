"""Pretrained weights that more than one part of the product uses."""

from workbench.api.detector import Start, Switch, Weights
from workbench.domain.i18n import tr

DINOV2 = Weights(
    "DINOv2-S",
    "facebook/dinov2-small",
    "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    88_249_960,
    "Apache-2.0",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
)
RESNET18 = Weights(
    "ImageNet ResNet-18",
    "timm/resnet18.a1_in1k",
    "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
    46_807_446,
    "Apache-2.0",
    revision="491b427b45c94c7fb0e78b5474cc919aff584bbf",
)
RESNET50 = Weights(
    "ImageNet ResNet-50",
    "timm/resnet50.a1_in1k",
    "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb",
    102_469_840,
    "Apache-2.0",
    revision="767268603ca0cb0bfe326fa87277f19c419566ef",
)
MOBILENET = Weights(
    "ImageNet MobileNetV3",
    "timm/mobilenetv3_large_100.ra_in1k",
    "f425af34cc1cead2b5d6211f789a1f30b94835dc32f9c0fcc5a916e4fd2dde85",
    22_058_321,
    "Apache-2.0",
    revision="96f46a1c52932f27492dff66c72378eb99b443a7",
)
SAM = Weights(
    "SAM 2.1 (tiny)",
    "facebook/sam2.1-hiera-tiny",
    "48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7",
    155_908_064,
    "Apache-2.0",
    revision="de431c4043854a71d8101e17995dfe596bf101a5",
)
PHOTO_EMBEDDER = DINOV2
"""Tells which photos look alike, for the choice of the next one to label."""

BACKBONE = Switch(
    "backbone",
    tr("Backbone: its own, or an ImageNet one"),
    ("own", "resnet18", "resnet50"),
    label=tr("Backbone"),
    choice_titles={"own": tr("Its own"), "resnet18": "ResNet-18", "resnet50": "ResNet-50"},
)
RESNET_STARTS = (
    Start(RESNET18.title, (RESNET18,), {"backbone": "resnet18"}, "ResNet-18"),
    Start(RESNET50.title, (RESNET50,), {"backbone": "resnet50"}, "ResNet-50"),
)
