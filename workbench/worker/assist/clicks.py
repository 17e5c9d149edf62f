"""The worker behind click to box. It encodes ahead, and breaks off to answer a click."""

from collections import OrderedDict, deque
from contextlib import suppress
from pathlib import Path

from torch import Tensor

from workbench.domain.boxes import Boxes
from workbench.imaging.decode import UnreadablePhoto
from workbench.jobs.events import Emit, Outlined, Prepared, Started
from workbench.jobs.job import Click, Prepare, Region
from workbench.worker.assist.background import Requests
from workbench.worker.assist.sam import Sam

_MAX_CACHED = 12
"""Encoded regions, of 8 to 16 MB each."""


class _Obsolete(Exception):
    """The region that is being encoded is not the one that is needed first."""


class ClickServer:
    def __init__(self, weights: Path, requests: Requests, emit: Emit) -> None:
        self._requests, self._emit = requests, emit
        self._sam = Sam(weights, self._between_layers)
        self._encoded: OrderedDict[Region, list[Tensor] | None] = OrderedDict()
        self._wanted: tuple[Region, ...] = ()
        self._clicks: deque[Click] = deque()
        self._encoding: Region | None = None

    def serve(self) -> None:
        self._emit(Started(self._sam.hardware.name, self._sam.hardware.precision, 0))
        while True:
            self._listen(wait=self._next_region() is None)
            if (region := self._next_region()) is not None:
                with suppress(_Obsolete):
                    self._encode(region)

    def _encode(self, region: Region) -> None:
        self._encoding = region
        try:
            self._encoded[region] = self._sam.encode(region)
        except UnreadablePhoto:  # The window says so in the photo's place.
            self._encoded[region] = None
        if len(self._encoded) > _MAX_CACHED:
            self._encoded.popitem(last=False)
        self._emit(Prepared(region.path.name, list(region.corners)))
        self._answer()

    def _next_region(self) -> Region | None:
        needed = (*(click.region for click in self._clicks), *self._wanted)
        return next((region for region in needed if region not in self._encoded), None)

    def _between_layers(self) -> None:
        self._listen(wait=False)
        if self._next_region() != self._encoding:
            raise _Obsolete

    def _listen(self, *, wait: bool) -> None:
        for request in self._requests(wait):
            if isinstance(request, Click):
                self._clicks.append(request)
            elif isinstance(request, Prepare):
                self._wanted = request.regions
                for region in self._encoded.keys() & request.regions:
                    self._encoded.move_to_end(region)
        self._answer()

    def _answer(self) -> None:
        while self._clicks and self._clicks[0].region in self._encoded:
            click, boxes = self._clicks.popleft(), Boxes.of()
            if encoded := self._encoded[click.region]:
                boxes = self._sam.outlines(click.region, encoded, click.points, click.usual_size)
            self._emit(Outlined(click.number, boxes))
