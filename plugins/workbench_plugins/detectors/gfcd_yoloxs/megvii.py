"""Loads Megvii's YOLOX-s checkpoint, whose layers have other names and another kind of input."""

import re
from collections.abc import Mapping

from torch import Tensor, nn

# Our name for a part, and theirs. They are applied in this order.
_NAMES = (
    (r"^backbone\.stem\.0\.", "backbone.backbone.stem."),
    (r"^backbone\.stem\.(\d)\.", lambda m: f"backbone.backbone.dark2.{int(m[1]) - 1}."),
    (r"^backbone\.stages\.(\d)\.", lambda m: f"backbone.backbone.dark{int(m[1]) + 3}."),
    (r"^neck\.t5\.", "backbone.lateral_conv0."),
    (r"^neck\.t4\.0\.", "backbone.C3_p4."),
    (r"^neck\.t4\.1\.", "backbone.reduce_conv1."),
    (r"^neck\.p3\.", "backbone.C3_p3."),
    (r"^neck\.down3\.", "backbone.bu_conv2."),
    (r"^neck\.p4\.", "backbone.C3_n3."),
    (r"^neck\.down4\.", "backbone.bu_conv1."),
    (r"^neck\.p5\.", "backbone.C3_n4."),
    (r"dark5\.1\.narrow\.", "dark5.1.conv1."),
    (r"dark5\.1\.merge\.", "dark5.1.conv2."),
    (r"\.through\.0\.", ".conv1."),
    (r"\.through\.(\d)\.convs\.(\d)\.", lambda m: f".m.{int(m[1]) - 1}.conv{int(m[2]) + 1}."),
    (r"\.around\.", ".conv2."),
    (r"\.merge\.", ".conv3."),
    (r"levels\.(\d)\.stem\.", r"stems.\1."),
    (r"levels\.(\d)\.class_branch\.first\.", r"cls_convs.\1.0."),
    (r"levels\.(\d)\.class_branch\.second\.", r"cls_convs.\1.1."),
    (r"levels\.(\d)\.box_branch\.first\.", r"reg_convs.\1.0."),
    (r"levels\.(\d)\.box_branch\.second\.", r"reg_convs.\1.1."),
    (r"levels\.(\d)\.objectness\.", r"obj_preds.\1."),
    (r"levels\.(\d)\.shapes\.", r"reg_preds.\1."),
)
_NEW = re.compile(r"\.links\.|\.attention\.|_gain$|\.classes\.")
"""The paper's additions, which start as the identity, and the predictors of the user's classes."""
_FIRST = "backbone.stem.0.conv.conv.weight"


def their_name(name: str) -> str:
    for ours, theirs in _NAMES:
        name = re.sub(ours, theirs, name)
    return name


def load(network: nn.Module, tensors: Mapping[str, Tensor]) -> None:
    own = {
        name: tensors[their_name(name)] for name in network.state_dict() if not _NEW.search(name)
    }
    # Theirs takes BGR from 0 to 255, and ours RGB from 0 to 1.
    own[_FIRST] = 255 * own[_FIRST].unflatten(1, (4, 3)).flip(2).flatten(1, 2)
    network.load_state_dict(own, strict=False)
