"""The processes that `torchrun` starts for one training. The first leads, and alone writes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar

import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel

from workbench.domain.errors import UserError
from workbench.domain.i18n import tr
from workbench.domain.recipe import Recipe
from workbench.worker.hardware import Hardware

Value = TypeVar("Value")


class Processes:
    """A process that trains by itself, and has nobody to agree with."""

    rank, count, gpu = 0, 1, 0

    def join(self, model: nn.Module, hardware: Hardware) -> None:
        """Every process then has the first one's weights."""

    def from_first(self, value: Value) -> Value:
        return value

    def any(self, flag: bool) -> bool:
        return flag

    def average_gradients(self) -> None:
        """Batch norm's statistics become the first process's."""

    def own_part(self, recipe: Recipe) -> Recipe:
        """What this process loads: its share of each batch, from a random stream of its own."""
        return recipe


class _Replica(nn.Module):
    """Lets DistributedDataParallel reduce gradients that were made before, outside its `forward`.

    So one process may repeat a batch in smaller chunks, and the others need not know.
    """

    def __init__(self, model: nn.Module, device: torch.device) -> None:
        super().__init__()
        self.model, self.trigger = model, nn.Parameter(torch.zeros((), device=device))

    def forward(self, _: int) -> Tensor:
        return 0 * self.trigger


class Torchrun(Processes):
    """Every process must make the same calls, in the same order."""

    def __init__(self) -> None:
        # Flags travel by gloo even between GPUs, so that no step waits for its card.
        with_nccl = torch.cuda.is_available() and distributed.is_nccl_available()
        self.gpu = int(os.environ["LOCAL_RANK"])
        if torch.cuda.is_available() and self.gpu >= torch.cuda.device_count():
            raise UserError(
                tr(
                    "There are more processes than GPUs; give --nproc-per-node={count}.",
                    count=torch.cuda.device_count(),
                )
            )
        distributed.init_process_group("cpu:gloo,cuda:nccl" if with_nccl else "gloo")
        self.rank, self.count = distributed.get_rank(), distributed.get_world_size()

    def join(self, model: nn.Module, hardware: Hardware) -> None:
        kind = hardware.device.type, hardware.precision
        if self.any(self.from_first(kind) != kind):
            raise UserError(
                tr("These processes would train in different precisions; use GPUs of one kind.")
            )
        with _peers_alive():
            self._replica = DistributedDataParallel(
                _Replica(model, hardware.device), find_unused_parameters=True
            )

    def from_first(self, value: Value) -> Value:
        shared: list[Any] = [value]
        with _peers_alive():
            distributed.broadcast_object_list(shared, 0, device=torch.device("cpu"))
        first: Value = shared[0]
        return first

    def any(self, flag: bool) -> bool:
        flags = torch.tensor(int(flag))
        with _peers_alive():
            distributed.all_reduce(flags)
        return bool(flags)

    def average_gradients(self) -> None:
        with _peers_alive():
            self._replica(0).backward()

    def own_part(self, recipe: Recipe) -> Recipe:
        batch = max(-(-recipe.batch // self.count), 2)  # Batch norm needs two.
        return replace(recipe, batch=batch, seed=(recipe.seed + 1_000_003 * self.rank) % 2**30)


@contextmanager
def _peers_alive() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError:
        raise
    except RuntimeError as error:
        raise UserError(
            tr("Another process of this training has ended; give the same command to go on.")
        ) from error
