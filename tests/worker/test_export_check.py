"""Export refuses a graph that is wrong, and no graph that merely rounds otherwise."""

from threading import Event

import pytest
import torch
from support.painted_photos import CLASSES, GFCD, paint

from workbench.domain.errors import UserError
from workbench.inference.card import ModelCard
from workbench.inference.model_file import ModelFile
from workbench.jobs.job import ExportJob
from workbench.nn.anchors import anchor_points, flatten_levels
from workbench.nn.network import Network
from workbench.worker import export

FAULTS = {
    "boxes shifted by a pixel": {"boxes": lambda boxes: boxes + 1},
    "boxes shifted by a third of a pixel": {"boxes": lambda boxes: boxes + 0.3},
    "one box shifted": {"boxes": lambda boxes: torch.cat([boxes[:, :1] + 9, boxes[:, 1:]], 1)},
    "x and y swapped": {"boxes": lambda boxes: boxes[..., [1, 0, 3, 2]]},
    "classes swapped": {"scores": lambda scores: scores.flip(2)},
    "scores a tenth lower": {"scores": lambda scores: 0.9 * scores},
    "scores that are no numbers": {"scores": lambda scores: scores * torch.nan},
    "channels swapped": {"images": lambda images: images.flip(1)},
    "the width baked into the boxes": {"width": int},
    "the number of anchors baked in": {"scores": lambda s: s.reshape([int(n) for n in s.shape])},
}


class Tiny(Network):
    """What `traced` holds is applied only while it is traced, so only the file has it."""

    def __init__(self, bias, traced, half_side=20.0):
        super().__init__()
        torch.manual_seed(0)
        self.conv, self.traced, self.half_side = torch.nn.Conv2d(3, 2, 32, 32), traced, half_side
        torch.nn.init.constant_(self.conv.bias, bias)

    def _step(self, name, value):
        return self.traced[name](value) if torch.jit.is_tracing() and name in self.traced else value

    def forward(self, images):
        return self.conv(self._step("images", images))

    def loss(self, output, targets):
        raise NotImplementedError

    def decode(self, output):
        centres = anchor_points([output], [32]).centres[None]
        centres = centres * output.shape[3] / self._step("width", output.shape[3])
        boxes = torch.cat([centres - self.half_side, centres + self.half_side], 2)
        return self._step("boxes", boxes), self._step("scores", flatten_levels([output]).sigmoid())


@pytest.fixture
def exported(tmp_path, monkeypatch):
    def write(network):
        monkeypatch.setattr(export, "load_network", lambda *_: network.requires_grad_(False))
        card, target = ModelCard(CLASSES, "tiny", 320, 0.25, 0.5), tmp_path / "out" / "m.onnx"
        photos, events = (paint(tmp_path, 1, (320, 320)),), []
        job = ExportJob("", GFCD.recipe, tmp_path, card.to_metadata(), photos, target)
        export.export(job, events.append, Event())
        assert ModelFile(target).card == card
        return events[-1]

    return write


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning")
@pytest.mark.parametrize("bias", [0.0, -9.0], ids=["sure", "sure of nothing"])
def test_a_wrong_graph_is_refused(exported, bias, tmp_path):
    for name, fault in FAULTS.items():
        if bias and name == "one box shifted":  # It scores too low for any detection.
            continue
        with pytest.raises(UserError, match="not written") as refusal:
            exported(Tiny(bias, fault, half_side=100.0))
        assert "onnxruntime" not in str(refusal.value), name
        assert not list((tmp_path / "out").iterdir())
    assert exported(Tiny(bias, {})).box_difference < 0.01


def test_rounding_in_one_large_box_changes_no_detection(exported):
    def rounded(boxes):
        return torch.cat([boxes[:, :1] + 0.11, boxes[:, 1:]], 1)

    written = exported(Tiny(0.0, {"boxes": rounded}, half_side=100.0))
    assert written.box_difference == pytest.approx(0.11, abs=0.001)


def test_the_box_of_an_anchor_that_sees_nothing_is_not_judged(exported):
    class Blind(Tiny):
        """Of 100 anchors, the last ten score next to nothing."""

        def decode(self, output):
            boxes, scores = super().decode(output)
            low = (anchor_points([output], [32]).centres[None, :, 1:] > 290).float()
            return boxes - low * self._step("shift", 0.0), scores * (1 - 0.9999 * low)

    assert exported(Blind(0.0, {"shift": lambda _: 5.0})).box_difference < 0.01
