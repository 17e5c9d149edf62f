"""A network that is learning: its optimiser, its running average, and its mishaps."""

import math
from copy import deepcopy
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn

from workbench.domain.errors import UserError, out_of_memory
from workbench.domain.recipe import Recipe
from workbench.jobs.events import Emit, Noted
from workbench.nn.network import FrozenBackboneNetwork, Network
from workbench.worker.hardware import Hardware
from workbench.worker.train.batches import Batch
from workbench.worker.train.frozen_backbone import FeatureExtractor
from workbench.worker.train.optimisers import optimisers

_LONGEST_GRADIENT = 10.0


class Trainer:
    def __init__(
        self, network: Network[object], recipe: Recipe, hardware: Hardware, emit: Emit
    ) -> None:
        self.hardware, self._emit = hardware, emit
        self.network = hardware.place(network).train()
        fixed = {id(one): one for one in network.parameters() if not one.requires_grad}
        self.ema = deepcopy(self.network, dict(fixed)).eval().requires_grad_(False)
        """The network that is validated and saved."""
        self._parameters = [one for one in network.parameters() if one.requires_grad]
        self._pretrained = [one for one in network.pretrained() if one.requires_grad]
        self._optimisers = optimisers(self._parameters, self._pretrained, recipe)
        self._scaler = self._new_scaler()
        self._current, self._averaged = (
            {
                name: one
                for name, one in each.state_dict(keep_vars=True).items()
                if one.is_floating_point() and id(one) not in fixed
            }
            for each in (self.network, self.ema)
        )
        norms = [norm for norm in network.modules() if isinstance(norm, nn.BatchNorm2d)]
        for norm in norms:
            norm.train(id(norm.weight) not in fixed)
        self._norms = [(norm, norm.momentum or 0.0) for norm in norms]
        self._part = recipe.batch
        """How many pictures go through the network at once."""
        self._frozen = False
        self.trunk = (
            FeatureExtractor(network, hardware)
            if isinstance(network, FrozenBackboneNetwork)
            else None
        )
        self._taint = torch.zeros((), device=hardware.device)
        """0, or NaN once a step since the last good state has met something that is no number."""
        self._good = self.state()

    def freeze_pretrained(self, frozen: bool) -> None:
        if frozen != self._frozen:
            self._frozen = frozen
            for one in self._pretrained:
                one.requires_grad_(not frozen)

    def step(self, batch: Batch, rate: float, ema_decay: float) -> Tensor:
        """Learn from one batch. The loss stays on the device, since reading it would wait.

        Most losses go unread, so once one is no number, none is until `recover`. A GradScaler
        skips such a step and the next loss looks well, but batch norm's statistics are spoilt.
        """
        # Early statistics go stale within a few steps; they must not outlast the average's span.
        for norm, momentum in self._norms:
            norm.momentum = max(momentum, 1 - ema_decay)
        loss = self._gradients(batch)
        for optimiser in self._optimisers:
            self._scaler.unscale_(optimiser)
        length = nn.utils.clip_grad_norm_(self._parameters, _LONGEST_GRADIENT)
        self._taint += 0 * loss
        if not self._scaler.is_enabled():  # A scaler expects gradients to overflow now and then.
            self._taint += 0 * length
        for optimiser in self._optimisers:
            for group in optimiser.param_groups:
                group["lr"] = rate * group["share"]
            with self.hardware.autocast():  # For Muon's matrix products.
                self._scaler.step(optimiser)
            optimiser.zero_grad()
        self._scaler.update()
        with torch.no_grad():
            torch._foreach_lerp_(
                list(self._averaged.values()), list(self._current.values()), 1 - ema_decay
            )
        return loss + self._taint

    def recover(self) -> None:
        """After a loss that was no number: back to the last good state, and on in fp32."""
        if self.hardware.dtype == torch.float32:
            raise UserError(
                "The loss stopped being a number, so training ended with the weights saved so far; "
                "train again with a lower learning rate."
            )
        self.restore({**self._good, "full_precision": True})
        self._emit(
            Noted(
                "The loss stopped being a number, so training went back a little and goes "
                "on in full precision."
            )
        )

    def state(self) -> dict[str, Any]:
        """A copy of all that learning has changed. It also becomes the state to recover to."""
        state = {
            "current": self._current,
            "averaged": self._averaged,
            "optimisers": [each.state_dict() for each in self._optimisers],
            "scaler": self._scaler.state_dict(),
            "full_precision": self.hardware.dtype == torch.float32,
            "random": torch.get_rng_state(),
        }
        copy: dict[str, Any] = _copied(state)
        self._good = copy
        return copy

    def restore(self, state: dict[str, Any]) -> None:
        self._good = state
        self._taint.zero_()
        with torch.no_grad():
            for key, tensors in (("current", self._current), ("averaged", self._averaged)):
                for name, tensor in tensors.items():
                    tensor.copy_(state[key][name])
        for optimiser, stored in zip(self._optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(_copied(stored))
        if state["full_precision"]:
            self.hardware = replace(self.hardware, dtype=torch.float32)
            if self.trunk is not None:
                self.trunk.use_full_precision()
        self._scaler = self._new_scaler()
        if state["scaler"]:
            self._scaler.load_state_dict(state["scaler"])
        torch.set_rng_state(state["random"])

    def _new_scaler(self) -> torch.amp.GradScaler:
        needed = self.hardware.dtype == torch.float16
        return torch.amp.GradScaler(self.hardware.device.type, init_scale=1024, enabled=needed)

    def _gradients(self, batch: Batch) -> Tensor:
        """Where the memory runs out, the batch goes through in smaller parts from then on."""
        while True:
            count = math.ceil(len(batch) / self._part)
            try:
                parts = (batch[n::count] for n in range(count))
                return torch.stack([self._backward(part, 1 / count) for part in parts]).sum()
            except RuntimeError as error:
                if min(self._part, len(batch)) == 1 or not out_of_memory(error):
                    raise
            self.network.zero_grad()
            self._part = min(self._part, len(batch)) // 2
            self._emit(
                Noted(f"The memory ran short, so photos now go through {self._part} at a time.")
            )

    def _backward(self, batch: Batch, weight: float) -> Tensor:
        with self.hardware.autocast():
            if isinstance(batch.inputs, Tensor):
                output = self.network(self.hardware.images(batch.inputs))
            else:
                assert isinstance(self.network, FrozenBackboneNetwork)
                output = self.network.head([x.to(self.hardware.dtype) for x in batch.inputs])
        loss = weight * self.network.loss(output, batch.truths)
        self._scaler.scale(loss).backward()
        return loss.detach()


def _copied(value: Any) -> Any:
    """On the CPU, where it takes none of a card's memory."""
    if isinstance(value, Tensor):
        return value.detach().to("cpu", copy=True)
    if isinstance(value, dict):
        return {key: _copied(each) for key, each in value.items()}
    return [_copied(each) for each in value] if isinstance(value, list) else value
