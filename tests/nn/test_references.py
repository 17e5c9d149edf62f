"""Our own network code computes what the libraries' does."""

import pytest
import torch
from torchvision import ops

from workbench.api.pretrained import DINOV2
from workbench.nn.dino import WIDTH, Dino
from workbench.nn.losses import complete_iou, iou
from workbench.nn.resnet import imagenet_normalise
from workbench.worker.train.initial_weights import read_tensors


@pytest.mark.slow
@torch.no_grad()
def test_dinov2_gives_the_features_of_transformers_model(start_weights):
    from transformers import Dinov2Config, Dinov2Model

    tensors = read_tensors(start_weights[DINOV2.source])
    config = Dinov2Config(hidden_size=WIDTH, num_attention_heads=6, image_size=518)
    theirs = Dinov2Model.from_pretrained(None, config=config, state_dict=tensors).eval()
    ours = Dino(layers=(6, 9, 12), patch=14)
    ours.load(tensors)

    images = torch.rand(1, 3, 4 * 14, 6 * 14, generator=torch.Generator().manual_seed(0))
    hidden = theirs(imagenet_normalise(images), output_hidden_states=True).hidden_states
    expected = torch.cat([torch.layer_norm(hidden[n], (WIDTH,)) for n in (6, 9, 12)], 2)
    feature_map, class_token = ours(images)
    torch.testing.assert_close(feature_map.flatten(2).mT, expected[:, 1:], atol=1e-3, rtol=0)
    torch.testing.assert_close(class_token, expected[:, 0, -WIDTH:], atol=1e-3, rtol=0)


def test_overlaps_are_torchvisions_and_stay_finite_on_padding():
    low, size = torch.rand(2, 2, 50, 2, generator=torch.Generator().manual_seed(0)) * 40 + 1
    boxes, targets = torch.cat([low, low + size], 2)
    torch.testing.assert_close(iou(boxes[:, None], targets), ops.box_iou(boxes, targets))
    expected = ops.complete_box_iou_loss(boxes, targets)
    torch.testing.assert_close(complete_iou(boxes, targets), expected)
    assert complete_iou(boxes, torch.zeros_like(targets)).isfinite().all()
