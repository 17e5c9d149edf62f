from dataclasses import replace
from threading import Event

import pytest
import torch
from safetensors.torch import load_file
from support.painted_photos import CLASSES, GFCD, only, quick_job, train_job
from support.spotted_leaves import HEIGHT, WIDTH, spotted_leaf

from workbench.agronomy.severity import severity_of_outlines
from workbench.api.pretrained import DINOV2, MOBILENET
from workbench.domain.classes import ClassKind, ClassRole
from workbench.domain.photo import Split
from workbench.evaluation.score import score
from workbench.imaging.letterbox import load
from workbench.inference.card import ModelCard
from workbench.inference.model_file import ModelFile
from workbench.jobs.events import WeightsSaved
from workbench.jobs.job import WEIGHTS, ExportJob
from workbench.nn import dino
from workbench.nn.int8 import int8_supported
from workbench.nn.mobilenet import MobileNet
from workbench.nn.network import as_images
from workbench.worker.export import export
from workbench.worker.train.loop import train

pytestmark = pytest.mark.slow


def test_one_file_finds_leaves_and_lesions_and_their_areas(tmp_path, start_weights):
    photos = [spotted_leaf(tmp_path, n, Split.TRAIN if n < 6 else Split.VAL) for n in range(8)]
    settings = {"size": WIDTH, "window": 96, "batch": 3, "epochs": 70, "reuse": 20}
    job = quick_job("two-views", start_weights, photos, tmp_path, **settings)
    switches = {**job.recipe.switches, "overview": 224, "large": 20, "severity": True}
    recipe = replace(job.recipe, switches=switches, organs=(0,), lesions=(1,), pretrained_rate=0.1)
    events, file = [], tmp_path / "model.onnx"
    train(replace(job, recipe=replace(recipe, learning_rate=0.008)), events.append, Event())
    assert only(WeightsSaved, events)[-1].map50 > 0.9

    roles = ClassRole(ClassKind.ORGAN), ClassRole(ClassKind.LESION)
    card = ModelCard(CLASSES, "quick", WIDTH, 0.05, 0.5, roles=roles, segmented=(0, 1))
    card = card.to_metadata()
    held_out = photos[6:]
    export(ExportJob(job.module, recipe, tmp_path / WEIGHTS, card, held_out, file), print, Event())
    found = [ModelFile(file).detect(photo.path) for photo in held_out]
    assert all(each.ap50 > 0.9 for each in score([p.boxes for p in held_out], found, 2).classes)
    for photo in held_out:
        severity = ModelFile(file).examine(load(photo.path, WIDTH)).severity
        true = severity_of_outlines(photo.boxes, roles, WIDTH, HEIGHT)
        assert severity.percent == pytest.approx(true.percent, rel=0.25)


@torch.no_grad()
def test_the_mobilenet_is_torchvisions_on_a_small_image(start_weights):
    """Within 96 pixels, each position's squeeze takes in the whole image."""
    from torchvision.models import mobilenet_v3_large

    tensors, ours = load_file(start_weights[MOBILENET.source]), MobileNet()
    ours.load(tensors)
    reference = mobilenet_v3_large().features[:13].eval()
    unused = {name: each for name, each in tensors.items() if each.ndim == 4}
    folded = [each for each in ours.modules() if hasattr(each, "gain")]
    convs = [each for each in reference.modules() if isinstance(each, torch.nn.Conv2d)]
    our_convs = [each for each in ours.modules() if isinstance(each, torch.nn.Conv2d)]
    for conv, our_conv in zip(convs, our_convs, strict=True):
        conv.load_state_dict(our_conv.state_dict())
        del unused[next(n for n, each in unused.items() if each.equal(conv.weight))]
    assert all(name.startswith(("blocks.5", "blocks.6", "conv_head")) for name in unused)
    norms = [each for each in reference.modules() if isinstance(each, torch.nn.BatchNorm2d)]
    for norm, layer in zip(norms, folded, strict=True):
        norm.eps = 1e-12
        norm.weight.copy_(layer.gain.flatten())
        norm.bias.copy_(layer.bias)
    images = torch.rand(1, 3, 96, 96)
    expected = reference(dino.imagenet_normalise(images))
    torch.testing.assert_close(ours(images)[-1], expected, atol=1e-2, rtol=1e-3)


@pytest.mark.skipif(not int8_supported(), reason="oneDNN's INT8 needs an x86 CPU")
@torch.no_grad()
def test_dino_in_int8_gives_nearly_the_same_features(tmp_path, start_weights):
    network = dino.Dino((6, 12), 32)
    network.load(load_file(start_weights[DINOV2.source]))
    images = as_images(torch.tensor(load(spotted_leaf(tmp_path, 0).path, WIDTH).pixels[None]))
    exact = network(images)[0]
    for block in network.blocks:
        block.quantise()
    assert 0.95 < torch.cosine_similarity(network(images)[0], exact).mean() < 1


def test_a_papers_neck_and_head_learn_on_both_views_and_export(tmp_path, start_weights):
    photos = [spotted_leaf(tmp_path, n, Split.TRAIN if n < 6 else Split.VAL) for n in range(8)]
    settings = {"size": WIDTH, "window": 96, "batch": 3, "epochs": 40, "reuse": 20}
    settings |= {"switches": {"backbone": "two-views"}, "learning_rate": 0.002, "frozen": 1.0}
    job = train_job(GFCD, photos, tmp_path, overview_share=0.4, **settings)
    start = {each.source: start_weights[each.source] for each in (DINOV2, MOBILENET)}
    train(replace(job, start=start), lambda _: None, Event())

    card, file = ModelCard(CLASSES, GFCD.name, WIDTH, 0.01, 0.5).to_metadata(), tmp_path / "m.onnx"
    export(
        ExportJob(job.module, job.recipe, tmp_path / WEIGHTS, card, photos[6:], file),
        print,
        Event(),
    )
    found = [ModelFile(file).detect(photo.path) for photo in photos[6:]]
    assert all(each.ap50 > 0.6 for each in score([p.boxes for p in photos[6:]], found, 2).classes)
