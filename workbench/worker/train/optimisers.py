"""A recipe's optimisers. Each group's `share` scales the schedule's rate."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn

from workbench.domain.recipe import Recipe

_STEPS, _LINEAR = 4, 3.4445


class Muon(torch.optim.Optimizer):
    """Steps along the orthogonalised momentum. torch's own Muon takes no convolutions."""

    def __init__(self, groups: list[dict[str, Any]], momentum: float) -> None:
        super().__init__(groups, {"lr": 0.0, "momentum": momentum})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in (
                parameter for parameter in group["params"] if parameter.grad is not None
            ):
                velocity = self.state[weight].setdefault("velocity", torch.zeros_like(weight))
                velocity.lerp_(weight.grad, 1 - group["momentum"])
                nesterov = weight.grad.lerp(velocity, group["momentum"]).movedim(1, -1)
                direction = _orthogonalise(nesterov.flatten(1))
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                # This length gives a step as large as AdamW's, so that one rate serves both.
                length = 0.2 * max(direction.shape) ** 0.5
                weight.sub_(
                    direction.reshape(nesterov.shape).movedim(-1, 1), alpha=group["lr"] * length
                )


def _orthogonalise(matrix: Tensor) -> Tensor:
    """A few Newton-Schulz steps bring every singular value near 1."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalise(matrix.T).T
    x: Tensor = matrix / (matrix.norm() + 1e-7)
    if x.shape[1] < 3 * len(x) or not x.is_cpu or torch.is_autocast_enabled("cpu"):
        for _ in range(_STEPS):
            x = torch.addmm(x, _polynomial(x @ x.T), x, beta=_LINEAR)
        return x
    # The same steps on the small Gram matrix alone, which half precision would not survive.
    gram, linear = x @ x.T, _LINEAR * torch.eye(len(x))
    step = product = linear + _polynomial(gram)
    for _ in range(_STEPS - 1):
        gram = step @ gram @ step
        step = linear + _polynomial(gram)
        product = step @ product
    return product @ x


def _polynomial(gram: Tensor) -> Tensor:
    """What one step multiplies the matrix by, but for its `_LINEAR` term."""
    return torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)


def optimisers(
    parameters: Sequence[nn.Parameter], pretrained: Sequence[nn.Parameter], recipe: Recipe
) -> list[torch.optim.Optimizer]:
    pretrained_ids = set(map(id, pretrained))

    def groups(chosen: Sequence[nn.Parameter], decay: float) -> list[dict[str, Any]]:
        split = (
            ([parameter for parameter in chosen if id(parameter) not in pretrained_ids], 1.0),
            (
                [parameter for parameter in chosen if id(parameter) in pretrained_ids],
                recipe.pretrained_rate,
            ),
        )
        return [
            {"params": own, "share": share, "weight_decay": decay} for own, share in split if own
        ]

    def suits_muon(parameter: nn.Parameter) -> bool:
        rank = min(len(parameter), parameter[0].numel()) if parameter.ndim > 1 else 1
        return id(parameter) not in pretrained_ids and 32 <= rank <= (recipe.muon_rank or rank)

    if recipe.optimizer == "muon":
        rest = [parameter for parameter in parameters if not suits_muon(parameter)]
        muon = Muon(
            groups(list(filter(suits_muon, parameters)), recipe.weight_decay), recipe.momentum
        )
        return [muon, *optimisers(rest, pretrained, replace(recipe, optimizer="adamw"))]
    # Biases, norms and gains are the tensors of one axis. Decay would only distort them.
    param_groups = groups(
        [parameter for parameter in parameters if parameter.ndim > 1], recipe.weight_decay
    )
    param_groups += groups([parameter for parameter in parameters if parameter.ndim <= 1], 0.0)
    if recipe.optimizer == "sgd":
        sgd = torch.optim.SGD(
            param_groups, momentum=recipe.momentum, nesterov=recipe.momentum > 0, fused=True
        )
        sgd.register_step_pre_hook(_start_momentum_at_zero)
        return [sgd]
    return [torch.optim.AdamW(param_groups, betas=(recipe.momentum, 0.999), fused=True)]


def _start_momentum_at_zero(sgd: torch.optim.Optimizer, *_: object) -> None:
    """Fused SGD leaves its first step to fill empty buffers, and a GradScaler may skip that."""
    for group in sgd.param_groups:
        for weight in group["params"]:
            if weight.grad is not None and "momentum_buffer" not in sgd.state[weight]:
                sgd.state[weight]["momentum_buffer"] = torch.zeros_like(weight)
