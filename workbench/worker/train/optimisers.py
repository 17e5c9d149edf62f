"""A recipe's optimisers. Each group's `share` scales the schedule's rate."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn

from workbench.domain.recipe import Recipe


class Muon(torch.optim.Optimizer):
    """Steps along the orthogonalised momentum. torch's own Muon takes no convolutions."""

    def __init__(self, groups: list[dict[str, Any]], momentum: float) -> None:
        super().__init__(groups, {"lr": 0.0, "momentum": momentum})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in (one for one in group["params"] if one.grad is not None):
                velocity = self.state[weight].setdefault("velocity", torch.zeros_like(weight))
                velocity.lerp_(weight.grad, 1 - group["momentum"])
                ahead = weight.grad.lerp(velocity, group["momentum"]).movedim(1, -1)
                direction = _orthogonal(ahead.flatten(1))
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                # This length gives a step as large as AdamW's, so that one rate serves both.
                length = 0.2 * max(direction.shape) ** 0.5
                weight.sub_(
                    direction.reshape(ahead.shape).movedim(-1, 1), alpha=group["lr"] * length
                )


def _orthogonal(matrix: Tensor) -> Tensor:
    """A few Newton-Schulz steps bring every singular value near 1."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    x: Tensor = matrix / (matrix.norm() + 1e-7)
    for _ in range(4):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x


def optimisers(
    parameters: Sequence[nn.Parameter], pretrained: Sequence[nn.Parameter], recipe: Recipe
) -> list[torch.optim.Optimizer]:
    old = set(map(id, pretrained))

    def groups(chosen: Sequence[nn.Parameter], decay: float) -> list[dict[str, Any]]:
        split = (
            ([one for one in chosen if id(one) not in old], 1.0),
            ([one for one in chosen if id(one) in old], recipe.pretrained_rate),
        )
        return [
            {"params": own, "share": share, "weight_decay": decay} for own, share in split if own
        ]

    def suits_muon(one: nn.Parameter) -> bool:
        return id(one) not in old and one.ndim > 1 and min(len(one), one[0].numel()) >= 32

    if recipe.optimizer == "muon":
        rest = [one for one in parameters if not suits_muon(one)]
        muon = Muon(
            groups(list(filter(suits_muon, parameters)), recipe.weight_decay), recipe.momentum
        )
        return [muon, *optimisers(rest, pretrained, replace(recipe, optimizer="adamw"))]
    # Biases, norms and gains are the tensors of one axis. Decay would only distort them.
    every = groups([one for one in parameters if one.ndim > 1], recipe.weight_decay)
    every += groups([one for one in parameters if one.ndim <= 1], 0.0)
    if recipe.optimizer == "sgd":
        sgd = torch.optim.SGD(
            every, momentum=recipe.momentum, nesterov=recipe.momentum > 0, fused=True
        )
        sgd.register_step_pre_hook(_start_momentum_at_zero)
        return [sgd]
    return [torch.optim.AdamW(every, betas=(recipe.momentum, 0.999), fused=True)]


def _start_momentum_at_zero(sgd: torch.optim.Optimizer, *_: object) -> None:
    """Fused SGD leaves its first step to fill empty buffers, and a GradScaler may skip that."""
    for group in sgd.param_groups:
        for weight in group["params"]:
            if weight.grad is not None and "momentum_buffer" not in sgd.state[weight]:
                sgd.state[weight]["momentum_buffer"] = torch.zeros_like(weight)
