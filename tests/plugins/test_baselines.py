import numpy as np
import onnxruntime
import pytest
import torch

from workbench.api import discovery
from workbench.api.detector import Role
from workbench.api.model import Targets
from workbench.nn.network import as_images, build_network
from workbench.project.compare import studies
from workbench.project.train.planning import Request
from workbench.worker.export import to_onnx
from workbench.worker.export_check import unordered_difference

BASELINES = {each.name: each for each in discovery.detectors_with(Role.BASELINE)}
# The first image has a box, and the second only an ignore region.
TARGETS = Targets(
    boxes=torch.tensor([[[8.0, 8, 40, 48]], [[0, 0, 0, 0]]]),
    classes=torch.tensor([[1], [0]]),
    real=torch.tensor([[True], [False]]),
    ignored=torch.tensor([[[0.0, 0, 0, 0]], [[0, 0, 32, 64]]]),
)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning", "ignore::UserWarning")
@pytest.mark.parametrize("name", BASELINES)
def test_a_baseline_learns_nothing_from_ignore_regions_and_exports_for_any_shape(name):
    torch.manual_seed(0)
    model = build_network(BASELINES[name].module, 2, BASELINES[name].recipe.switches)
    images = torch.rand(2, 3, 64, 64, requires_grad=True)
    model.training_loss(images, TARGETS).backward()
    assert not images.grad[1, :, :, :32].any() and images.grad[1, :, :, 32:].any()
    assert all(each.grad is not None for each in model.parameters())

    pixels = np.random.default_rng(0).integers(0, 256, (1, 96, 64, 3), np.uint8)
    with torch.no_grad():
        (expected,) = model.eval().detections(as_images(torch.from_numpy(pixels)))
    session = onnxruntime.InferenceSession(to_onnx(model, 2).SerializeToString())
    (boxes,), (scores,) = session.run(["boxes", "scores"], {"image": pixels})
    expected = tuple(each.numpy() for each in expected)
    assert not unordered_difference(expected, (boxes, scores), width=64, height=96).matters


def test_the_papers_study_has_each_paper_after_its_baselines():
    study = studies.of_papers(Request(minutes=1, switches={"attention": "se"}))
    assert list(study.variants) == ["Faster R-CNN", "RetinaNet", "SSD", "FTR-YOLO", "GFCD-YOLOXS"]
    assert [each.switches for each in study.variants.values()] == [{}] * 4 + [{"attention": "se"}]
