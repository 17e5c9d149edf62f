"""Taps any detector for one vector that says what an image looks like."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from workbench.nn.dino import WIDTH, Dino
from workbench.nn.mobilenet import MobileNet
from workbench.nn.network import Backbone


@contextmanager
def tapping_embedding(network: nn.Module) -> Iterator[list[Tensor]]:
    """Yields a list that gets a batch of embeddings for each pass through the backbone.

    They are DINOv2's class token at several depths, or else the means of a backbone's maps. Of a
    plugin with a backbone of its own, the input of its widest convolution serves.
    """
    embeddings: list[Tensor] = []
    tokens: list[Tensor] = []

    def keep_token(block: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> None:
        tokens.append(functional.layer_norm(output[:, 0], (WIDTH,)))

    def keep(module: nn.Module, inputs: tuple[Tensor, ...], output: Any) -> None:
        if isinstance(module, Dino):
            embeddings.append(torch.cat(tokens, 1))
            return
        maps = inputs if isinstance(module, nn.Conv2d) else output
        embeddings.append(torch.cat([each.mean((2, 3)) for each in maps], 1))

    modules = list(network.modules())
    convolutions = [each for each in modules if isinstance(each, nn.Conv2d)]
    candidates = [
        *(each for each in modules if isinstance(each, Dino)),
        *(each for each in modules if isinstance(each, Backbone | MobileNet)),
        *sorted(convolutions, key=lambda each: -each.in_channels),
    ]
    hooks = [each.register_forward_hook(keep) for each in candidates[:1]]
    if hooks and isinstance(candidates[0], Dino):
        hooks += [each.register_forward_hook(keep_token) for each in candidates[0].blocks[5::2]]
    try:
        yield embeddings
    finally:
        for hook in hooks:
            hook.remove()
