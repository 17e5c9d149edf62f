"""Lets a card replay a step's passes as one recorded graph.

A step is thousands of small kernels, and a card runs them faster than Python can ask for them.
"""

from collections import Counter
from collections.abc import Callable, Hashable
from copy import deepcopy

import torch
from torch import Tensor

from workbench.training.batches import Batch

_WORTH_RECORDING = 3
_MOST_GRAPHS = 32


class Replay:
    """`passes` gives the loss, and adds to gradients that stay where they are between steps."""

    def __init__(self, passes: Callable[[Batch], Tensor]) -> None:
        self._passes = passes
        self._possible = True
        self.forget()

    def forget(self) -> None:
        """Call this when anything but the batch changes what the passes do."""
        self._seen: Counter[Hashable] = Counter()
        self.graphs: dict[Hashable, tuple[torch.cuda.CUDAGraph, Batch, Tensor]] = {}

    def __call__(self, batch: Batch) -> Tensor:
        shapes = tuple(each.shape for each in batch.tensors)
        self._seen[shapes] += 1
        due = self._seen[shapes] == _WORTH_RECORDING and len(self.graphs) < _MOST_GRAPHS
        if due and self._possible:
            self._record(shapes, batch)
        if shapes not in self.graphs:
            return self._passes(batch)
        graph, recorded, loss = self.graphs[shapes]
        for place, new in zip(recorded.tensors, batch.tensors, strict=True):
            place.copy_(new)
        graph.replay()
        return loss.clone()

    def _record(self, shapes: Hashable, batch: Batch) -> None:
        """The graphs share their memory, as only one runs at a time."""
        pool = next((graph.pool() for graph, *_ in self.graphs.values()), None)
        graph, stream = torch.cuda.CUDAGraph(), torch.cuda.current_stream()
        batch = deepcopy(batch)
        try:
            with torch.cuda.graph(graph, pool):
                loss = self._passes(batch)
        except RuntimeError:  # Too little memory, or a plugin's network that waits for the card.
            torch.cuda.set_stream(stream)
            self._possible = False
            self.forget()
        else:
            self.graphs[shapes] = graph, batch, loss
