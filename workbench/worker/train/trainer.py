"""One optimisation step: the model, its optimisers, its EMA, and recovery from faults."""

import math
from copy import deepcopy
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn

from workbench.api.model import DetectionModel, FrozenBackboneModel, TwoViewModel
from workbench.domain.errors import UserError, out_of_memory
from workbench.domain.i18n import tr
from workbench.domain.recipe import Recipe
from workbench.jobs.events import Emit, Noted
from workbench.jobs.notes import Note, NoteId
from workbench.worker.distributed import Processes
from workbench.worker.hardware import Hardware
from workbench.worker.train.batch import Batch
from workbench.worker.train.frozen_backbone import FeatureExtractor, frozen_part
from workbench.worker.train.optimisers import optimisers

_MAX_GRADIENT_NORM = 10.0


class Trainer:
    def __init__(
        self,
        model: DetectionModel,
        recipe: Recipe,
        hardware: Hardware,
        emit: Emit,
        processes: Processes | None = None,
    ) -> None:
        self.hardware, self._emit = hardware, emit
        self.model = hardware.place(model).train()
        self.processes = processes or Processes()
        self.processes.join(self.model, hardware)
        self.extractor = None
        if isinstance(model, FrozenBackboneModel | TwoViewModel):
            self.extractor = FeatureExtractor(model, hardware)

        # As deepcopy's memo, this makes the two models share the parameters that never change.
        fixed = {id(one): one for one in model.parameters() if not one.requires_grad}
        self.ema = deepcopy(self.model, dict(fixed)).eval().requires_grad_(False)
        """The exponential moving average of the model. It is what is validated and saved."""
        self._current, self._averaged = (
            {
                name: tensor
                for name, tensor in each.state_dict(keep_vars=True).items()
                if tensor.is_floating_point() and id(tensor) not in fixed
            }
            for each in (self.model, self.ema)
        )
        norms = [norm for norm in model.modules() if isinstance(norm, nn.BatchNorm2d)]
        for norm in norms:
            norm.train(id(norm.weight) not in fixed)
        self._norms = [(norm, norm.momentum or 0.0) for norm in norms]

        self._parameters = [one for one in model.parameters() if one.requires_grad]
        self._pretrained = [one for one in model.pretrained() if one.requires_grad]
        self._pretrained_frozen = False
        self._optimisers = optimisers(self._parameters, self._pretrained, recipe)
        self._scaler = self._new_scaler()
        self._micro_batch = recipe.batch
        """How many images go through the model at once."""

        self._nan_flag = torch.zeros((), device=hardware.device)
        """0, or NaN once a step since the last good state has met a value that is not finite."""
        self._last_good = self.state()

    def freeze_pretrained(self, frozen: bool) -> None:
        if frozen != self._pretrained_frozen:
            self._pretrained_frozen = frozen
            for parameter in self._pretrained:
                parameter.requires_grad_(not frozen)

    def step(self, batch: Batch, learning_rate: float, ema_decay: float) -> Tensor:
        """Learn from one batch. The loss stays on the device, since reading it would wait.

        After one loss that is not finite, all are NaN until `recover_if_diverged`. A GradScaler
        skips such a step and the next loss looks well, but batch norm's statistics are spoilt.
        """
        # Early statistics go stale within a few steps; they must not outlast the EMA's span.
        for norm, momentum in self._norms:
            norm.momentum = max(momentum, 1 - ema_decay)
        loss = self._accumulate_gradients(batch)
        self.processes.average_gradients()
        for optimiser in self._optimisers:
            self._scaler.unscale_(optimiser)
        gradient_norm = nn.utils.clip_grad_norm_(self._parameters, _MAX_GRADIENT_NORM)
        # Zero times infinity or NaN is NaN, and zero times anything else is zero.
        self._nan_flag += 0 * loss
        if not self._scaler.is_enabled():  # A scaler expects gradients to overflow now and then.
            self._nan_flag += 0 * gradient_norm
        for optimiser in self._optimisers:
            for group in optimiser.param_groups:
                group["lr"] = learning_rate * group["share"]
            with self.hardware.autocast():  # For Muon's matrix products.
                self._scaler.step(optimiser)
            optimiser.zero_grad()
        self._scaler.update()
        with torch.no_grad():
            torch._foreach_lerp_(
                list(self._averaged.values()), list(self._current.values()), 1 - ema_decay
            )
        return loss + self._nan_flag

    def recover_if_diverged(self) -> None:
        """Go back to the last good state, and on in fp32. The check waits for a GPU."""
        if not self.processes.any(bool(self._nan_flag.isnan())):
            return
        if self.hardware.dtype == torch.float32:
            raise UserError(
                tr(
                    "The loss stopped being a number, so training ended with the weights saved so "
                    "far; train again with a lower learning rate."
                )
            )
        self.restore({**self._last_good, "full_precision": True})
        self._emit(Noted(Note(NoteId.LOSS_NOT_FINITE)))

    def state(self) -> dict[str, Any]:
        """A copy of all that training has changed. It also becomes the state to recover to."""
        state = {
            "current": self._current,
            "averaged": self._averaged,
            "optimisers": [each.state_dict() for each in self._optimisers],
            "scaler": self._scaler.state_dict(),
            "full_precision": self.hardware.dtype == torch.float32,
            "random": torch.get_rng_state(),
        }
        copy: dict[str, Any] = _copy_to_cpu(state)
        self._last_good = copy
        return copy

    def restore(self, state: dict[str, Any]) -> None:
        self._last_good = state
        self._nan_flag.zero_()
        with torch.no_grad():
            for key, tensors in (("current", self._current), ("averaged", self._averaged)):
                for name, tensor in tensors.items():
                    tensor.copy_(state[key][name])
        for optimiser, stored in zip(self._optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(_copy_to_cpu(stored))
        if state["full_precision"]:
            self.hardware = replace(self.hardware, dtype=torch.float32)
            if self.extractor is not None:
                self.extractor.use_full_precision()
        self._scaler = self._new_scaler()
        if state["scaler"]:
            self._scaler.load_state_dict(state["scaler"])
        torch.set_rng_state(state["random"])

    def _new_scaler(self) -> torch.amp.GradScaler:
        needed = self.hardware.dtype == torch.float16
        return torch.amp.GradScaler(self.hardware.device.type, init_scale=1024, enabled=needed)

    def _accumulate_gradients(self, batch: Batch) -> Tensor:
        """Where the memory runs out, the batch goes through in smaller chunks from then on."""
        while True:
            count = math.ceil(len(batch) / self._micro_batch)
            try:
                chunks = (batch[n::count] for n in range(count))
                return torch.stack([self._backward(chunk, 1 / count) for chunk in chunks]).sum()
            except RuntimeError as error:
                if min(self._micro_batch, len(batch)) == 1 or not out_of_memory(error):
                    raise
            self.model.zero_grad()
            self._micro_batch = min(self._micro_batch, len(batch)) // 2
            self._emit(Noted(Note(NoteId.BATCH_REDUCED, {"batch": self._micro_batch})))

    def _backward(self, batch: Batch, weight: float) -> Tensor:
        with self.hardware.autocast():
            if isinstance(batch.inputs, Tensor):
                loss = self.model.training_loss(self.hardware.images(batch.inputs), batch.targets)
            else:
                features = [each.to(self.hardware.dtype) for each in batch.inputs]
                loss = frozen_part(self.model).loss_from_features(features, batch.targets)
        loss = weight * loss.float()
        self._scaler.scale(loss).backward()
        return loss.detach()


def _copy_to_cpu(value: Any) -> Any:
    """There it takes none of a GPU's memory."""
    if isinstance(value, Tensor):
        return value.detach().to("cpu", copy=True)
    if isinstance(value, dict):
        return {key: _copy_to_cpu(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_copy_to_cpu(each) for each in value]
    return value
