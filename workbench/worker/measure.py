"""What a run costs on one photo: its arithmetic, and its time on this computer."""

import time
from threading import Event

from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from workbench.dataset.photo_cache import PhotoCache
from workbench.domain.errors import Cancelled
from workbench.jobs.events import Emit, Measured
from workbench.jobs.job import MeasureJob
from workbench.worker.hardware import choose_hardware
from workbench.worker.predict import Predictor, detections
from workbench.worker.weights import load_network

_MIN_SECONDS, _MIN_REPEATS = 0.6, 5


def measure(job: MeasureJob, emit: Emit, stop: Event) -> None:
    """One photo at a time, in full precision, from decoded pixels to the boxes that are kept."""
    hardware = choose_hardware()
    for run in job.runs:
        network = hardware.place(
            load_network(run.module, run.recipe, len(run.classes), run.weights)
        )
        predictor, cache = Predictor(network, hardware), PhotoCache(run.recipe.size)
        # The counter does not see inside the CPU's fused attention.
        with FlopCounterMode(display=False) as counter, sdpa_kernel(SDPBackend.MATH):
            list(detections(predictor, run.recipe, run.photos[:1], cache))
        times: list[float] = []
        while len(times) < _MIN_REPEATS or sum(times) < _MIN_SECONDS:
            if stop.is_set():
                raise Cancelled
            began = time.perf_counter()
            list(detections(predictor, run.recipe, run.photos[:1], cache))
            times.append(time.perf_counter() - began)
        emit(Measured(counter.get_total_flops() / 1e9, 1 / sorted(times)[len(times) // 2]))
