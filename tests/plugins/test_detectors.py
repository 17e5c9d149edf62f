import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
import torch
from support.painted_photos import FTR, GFCD, QUICK, paint, train_job

from workbench.api.model import TwoViewModel
from workbench.dataset.photo_cache import PhotoCache
from workbench.dataset.warp import Sample
from workbench.domain.boxes import Boxes, iou
from workbench.domain.errors import UserError
from workbench.nn import assign as assigning
from workbench.nn.anchors import anchor_points
from workbench.nn.assign import assign, sim_ota, task_aligned
from workbench.nn.losses import complete_iou, distribution_focal
from workbench.nn.network import build_network, count_parameters
from workbench.worker.hardware import Hardware
from workbench.worker.train.batch import collate
from workbench.worker.train.batches import batches
from workbench.worker.train.frozen_backbone import FeatureExtractor
from workbench.worker.train.schedule import Schedule

YOLOX = {"focus": False, "attention": "none", "residual_edges": 0}
both_rules = pytest.mark.parametrize("rule", [task_aligned, sim_ota])


def targets_of(*labels):
    blank = np.zeros((1, 1, 3), np.uint8)
    return collate(
        [Sample(blank, boxes) for boxes in labels], Hardware(torch.device("cpu"))
    ).targets


def meta_network(detector, classes, switches):
    with torch.device("meta"):
        return build_network(detector.module, classes, switches)


@pytest.mark.parametrize(
    ("detector", "classes", "switches", "parameters"),
    [
        (FTR, 4, {}, 24_512_744),
        (FTR, 5, {}, 24_512_744 + 8_067),
        (GFCD, 15, YOLOX, 8_943_100),
        (GFCD, 15, YOLOX | {"focus": True}, 9_633_020),
        (GFCD, 15, YOLOX | {"attention": "cbam"}, 8_968_264),
        (GFCD, 15, YOLOX | {"residual_edges": 2}, 8_944_636),
        (GFCD, 15, {}, 9_659_720),
    ],
)
def test_parameter_counts(detector, classes, switches, parameters):
    assert count_parameters(meta_network(detector, classes, switches)) == parameters


@pytest.mark.slow
@pytest.mark.parametrize(("switches", "mebibytes"), [(YOLOX, 34.3), ({}, 37.1)])
def test_file_sizes_are_the_papers(switches, mebibytes, tmp_path):
    """The paper's sizes are those of `torch.save`, which adds a little for each tensor."""
    torch.save(build_network(GFCD.module, 15, switches).state_dict(), tmp_path / "weights.pth")
    assert (tmp_path / "weights.pth").stat().st_size / 2**20 == pytest.approx(mebibytes, abs=0.06)


def test_the_records_load_without_torch():
    code = (
        "import sys; from workbench.api.discovery import detectors; import workbench.jobs.process;"
        "print(*detectors().loaded, 'torch' in sys.modules)"
    )
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert " ".join(printed.split()) == "faster-rcnn ftr-yolo gfcd-yoloxs quick retinanet ssd False"


@pytest.mark.parametrize("switches", [{"wings": True}, {"attention": "full"}])
def test_a_wrong_switch_is_named(switches):
    with pytest.raises(UserError, match=next(iter(switches))):
        build_network(GFCD.module, 1, switches)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("detector", "switches"),
    [
        pytest.param(detector, {switch.name: choice}, id=f"{switch.name}={choice}")
        for detector in (FTR, GFCD)
        for switch in detector.switches
        for choice in switch.choices
        if choice != detector.recipe.switches[switch.name]
    ],
)
def test_every_switch_builds_and_takes_a_step(detector, switches):
    network = build_network(detector.module, 2, switches)
    if "assigner" not in switches:
        assert count_parameters(network) != count_parameters(meta_network(detector, 2, {}))
    images = torch.rand(2, 3, 32, 64)
    targets = targets_of(Boxes.of([(4, 4, 40, 28)], [1]), Boxes.of())
    for view in network.children() if isinstance(network, TwoViewModel) else [network]:
        view.training_loss(images, targets).backward()
    learning = [parameter for parameter in network.parameters() if parameter.requires_grad]
    assert all(parameter.grad.isfinite().all() for parameter in learning)
    assert any(parameter.grad.any() for parameter in learning)
    _, (boxes, scores) = network.detections(images)
    anchors = {"dino": 21, "mobilenet-16": 21, "two-views": 357}.get(switches.get("backbone"), 42)
    assert (boxes.shape, scores.shape) == ((anchors, 4), (anchors, 2))


@pytest.mark.slow
@pytest.mark.parametrize("attention", ["cbam", "se", "ca"])
def test_gfcds_additions_start_by_changing_nothing(attention):
    plain = build_network(GFCD.module, 3, YOLOX)
    whole = build_network(GFCD.module, 3, {"attention": attention})
    assert not whole.load_state_dict(plain.state_dict(), strict=False).unexpected_keys
    images = torch.rand(2, 3, 64, 96)
    torch.testing.assert_close(whole.decode(whole(images)), plain.decode(plain(images)))


@pytest.mark.slow
@pytest.mark.parametrize("detector", [FTR, GFCD], ids=lambda detector: detector.name)
def test_an_ignore_region_is_neither_object_nor_background(detector):
    network = build_network(detector.module, 2, {})
    output = network(torch.rand(1, 3, 64, 64))
    logits = getattr(output, "objectness", output.classes)
    unsure = targets_of(Boxes.of([(0, 0, 30, 64)], [0], ignore=[True]))
    (gradient,) = torch.autograd.grad(network.loss(output, unsure), logits)
    within = output.anchors.centres[:, 0] < 30
    assert not gradient[0, within].any()
    assert (gradient[0, ~within] > 0).all()


@pytest.mark.slow
@pytest.mark.parametrize("backbone", ["dino", "resnet"])
def test_quick_learns_nothing_in_an_ignore_region(backbone):
    network = build_network(QUICK.module, 2, {"trunk": backbone, "reach": 64})
    output = network(torch.rand(1, 3, 64, 128))
    labels = Boxes.of([(0, 0, 32, 64), (70, 10, 120, 60)], [0, 1], ignore=[True, False])
    (gradient,) = torch.autograd.grad(network.loss(output, targets_of(labels)), output.logits_map)
    gradient, x = gradient[0].flatten(1), output.anchors.centres[:, 0]
    assert not gradient[:, x < 32].any()
    assert (gradient[0, (x > 32) & (x < 70)] > 0).all()
    assert (gradient[0, x > 70] < 0).any()


@pytest.mark.slow
def test_ignore_regions_stay_so_in_parts_of_stored_features(tmp_path):
    labels = Boxes.of([(0, 0, 128, 64), (10, 70, 120, 125)], [0, 1], ignore=[True, False])
    photo = replace(paint(tmp_path, 0, (128, 128)), boxes=labels)
    recipe = train_job(QUICK, [photo], tmp_path, size=128, window=96).recipe
    cpu = Hardware(torch.device("cpu"))
    schedule = Schedule(recipe, 0, 1, validation_cost=0)
    extractor = FeatureExtractor(build_network(QUICK.module, 2, {"trunk": "dino"}), cpu)
    with closing(
        batches([photo], schedule, hardware=cpu, photo_cache=PhotoCache(128), extractor=extractor)
    ) as made:
        targets = next(made).targets
    assert (targets.classes[targets.real] == 1).all()
    assert targets.ignored[:, 0].tolist() == [
        [0, 0, 96, 64 if bottom == 64 else 32] for bottom in targets.ignored[:, 0, 3]
    ]


def scene(counts, seed=0):
    """Random predictions on a 128-pixel square, and labels with these numbers of targets."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    anchors = anchor_points([torch.empty(1, 1, side, side) for side in (16, 8, 4)])
    distances = (torch.rand(len(counts), 336, 4) + 0.5) * 16
    boxes = torch.cat(
        [anchors.centres - distances[..., :2], anchors.centres + distances[..., 2:]], 2
    )
    labels = []
    for count in counts:
        low = rng.uniform(0, 80, (count, 2))
        corners = np.hstack([low, low + rng.uniform(20, 48, (count, 2))])
        labels.append(Boxes.of(corners, rng.integers(3, size=count)))
    return torch.rand(len(counts), 336, 3) * 0.9 + 0.05, boxes, anchors, labels


def one_target_at_a_time(rule, scores, boxes, anchors, targets):
    """Each anchor's quality, by the rules as they are written down."""
    scores, centres, strides = (
        scores.double().numpy(),
        anchors.centres.numpy(),
        anchors.strides.numpy(),
    )
    overlap = iou(targets.xyxy, boxes.double().numpy())
    low, high = targets.xyxy[:, None, :2], targets.xyxy[:, None, 2:]
    within = ((centres > low) & (centres < high)).all(axis=2)
    near = (abs(centres - (low + high) / 2) < 2.5 * strides).all(axis=2)
    alignment = scores.T[targets.classes] * overlap**6
    claims = {}
    for target, index in enumerate(targets.classes):
        if rule is task_aligned:
            able = np.flatnonzero(within[target])
            chosen, price = able[np.argsort(-alignment[target, able])[:13]], -overlap[target]
        else:
            able = np.flatnonzero((within | near).any(axis=0))
            price = -np.log(np.where(np.arange(3) == index, scores, 1 - scores)).sum(axis=1)
            price += -3 * np.log(overlap[target] + 1e-8) + 1e5 * ~(within & near)[target]
            dynamic_k = max(1, int(np.sort(overlap[target, able])[-10:].sum()))
            chosen = able[np.argsort(price[able])[:dynamic_k]]
        for anchor in chosen:
            claims.setdefault(anchor, []).append((price[anchor], target))
    quality = np.zeros_like(scores)
    for target, index in enumerate(targets.classes):
        won = [anchor for anchor, rivals in claims.items() if min(rivals)[1] == target]
        quality[won, index] = overlap[target, won]
        if won and rule is task_aligned:
            own = alignment[target, won]
            quality[won, index] = own / own.max() * overlap[target, won].max()
    return quality


@both_rules
def test_a_batch_is_assigned_like_one_target_at_a_time(rule):
    scores, boxes, anchors, labels = scene([12, 0, 1, 5])
    assigned = assign(rule, scores, boxes, anchors, targets_of(*labels))
    for index, targets in enumerate(labels):
        expected = one_target_at_a_time(rule, scores[index], boxes[index], anchors, targets)
        assert assigned.scores[index].numpy() == pytest.approx(expected, abs=1e-4)
        assert np.array_equal(assigned.positive[index], expected.any(axis=1))


@both_rules
def test_a_crowded_batch_is_assigned_in_parts_with_the_same_result(rule, monkeypatch):
    scores, boxes, anchors, labels = scene([300, 2, 300])
    at_once = assign(rule, scores, boxes, anchors, targets_of(*labels))
    monkeypatch.setattr(assigning, "PAIRS", 1)
    torch.testing.assert_close(assign(rule, scores, boxes, anchors, targets_of(*labels)), at_once)


@both_rules
def test_a_speck_between_anchor_points_is_still_learnt(rule):
    scores, boxes, anchors, _ = scene([1])
    assigned = assign(rule, scores, boxes, anchors, targets_of(Boxes.of([(30, 30, 33, 33)], [2])))
    assert assigned.scores[0, :, 2].max() > 0


def test_loss_terms_on_worked_examples():
    square, wide = torch.tensor([0.0, 0, 2, 2]), torch.tensor([0.0, 0, 4, 2])
    shape = 4 / np.pi**2 * (np.arctan(2) - np.arctan(1)) ** 2
    expected = 0.5 + 1 / 20 + shape**2 / (0.5 + shape)
    assert complete_iou(square, wide).item() == pytest.approx(expected, abs=1e-6)
    shares = torch.tensor([0.1, 0.6, 0.3])
    expected = -(0.75 * np.log(0.6) + 0.25 * np.log(0.3))
    assert distribution_focal(shares.log(), torch.tensor(1.25)).item() == pytest.approx(expected)
