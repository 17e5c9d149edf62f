"""A network that is learning: its optimiser, and the running average of its weights."""

from copy import deepcopy

import torch
from torch import Tensor, nn

from workbench.domain.recipe import Recipe
from workbench.nn.network import Network, Truths
from workbench.training.batches import Batch
from workbench.training.hardware import Hardware

_LONGEST_GRADIENT = 10.0


class Learner:
    def __init__(self, network: Network[object], recipe: Recipe, hardware: Hardware) -> None:
        self.hardware = hardware
        self.network = hardware.place(network).train()
        self.average = deepcopy(self.network).eval().requires_grad_(False)
        """The network that is validated and saved."""
        self._parameters = [one for one in network.parameters() if one.requires_grad]
        self._optimizer = _optimizer(self._parameters, recipe)
        self._scaler = torch.amp.GradScaler(
            hardware.device.type, init_scale=1024, enabled=hardware.dtype == torch.float16
        )
        self._current, self._averaged = _floats(self.network), _floats(self.average)
        self._norms = [
            (norm, norm.momentum or 0.0)
            for norm in network.modules()
            if isinstance(norm, nn.BatchNorm2d)
        ]

    def step(self, batch: Batch, rate: float, ema_decay: float) -> Tensor:
        """Learn from one batch. The loss stays on the device, since reading it would wait."""
        for group in self._optimizer.param_groups:
            group["lr"] = rate
        # Early statistics go stale within a few steps; they must not outlast the average's span.
        for norm, momentum in self._norms:
            norm.momentum = max(momentum, 1 - ema_decay)

        truths = Truths(*map(self.hardware.tensor, batch.truths))
        images = self.hardware.images(batch.pixels)
        with self.hardware.autocast():
            output = self.network(images)
        loss = self.network.loss(output, truths)

        self._scaler.scale(loss).backward()
        self._scaler.unscale_(self._optimizer)
        nn.utils.clip_grad_norm_(self._parameters, _LONGEST_GRADIENT)
        self._scaler.step(self._optimizer)
        self._scaler.update()
        self._optimizer.zero_grad()
        torch._foreach_lerp_(self._averaged, self._current, 1 - ema_decay)
        return loss.detach()


def _optimizer(parameters: list[nn.Parameter], recipe: Recipe) -> torch.optim.Optimizer:
    # Biases, norms and gains are the tensors of one axis. Decay would only distort them.
    groups = [
        {"params": [p for p in parameters if p.ndim > 1], "weight_decay": recipe.weight_decay},
        {"params": [p for p in parameters if p.ndim <= 1], "weight_decay": 0.0},
    ]
    if recipe.optimizer == "sgd":
        nesterov = recipe.momentum > 0
        return torch.optim.SGD(groups, momentum=recipe.momentum, nesterov=nesterov, fused=True)
    return torch.optim.AdamW(groups, betas=(recipe.momentum, 0.999), fused=True)


def _floats(network: nn.Module) -> list[Tensor]:
    return [tensor for tensor in network.state_dict().values() if tensor.is_floating_point()]
