"""Trains on fewer threads while other programs are using the cores.

torch's threads wait for each other many times a step, so one that has lost its core holds up all.
"""

import time

import torch

from workbench.domain.clock import working_seconds

_WATCHED_SECONDS = 2
_KEPT_SECONDS = 20


class ThreadTuner:
    def __init__(self, *, adapt: bool) -> None:
        self._adapt, self._max_threads = adapt, torch.get_num_threads()
        self._rate_at_max = 0.0
        self._trying_fewer = False
        self._next_change = 0.0
        self._patience = _KEPT_SECONDS
        self.restart()

    def restart(self) -> None:
        """Call this after anything that is not a step."""
        self._began, self._cpu_seconds, self._steps = working_seconds(), time.process_time(), 0

    def record_step(self) -> None:
        self._steps += 1
        now = working_seconds()
        if not self._adapt or now - self._began < _WATCHED_SECONDS or self._steps < 2:
            return
        rate, cores = (
            amount / (now - self._began)
            for amount in (self._steps, time.process_time() - self._cpu_seconds)
        )
        if self._trying_fewer:
            self._trying_fewer, self._next_change = False, now + _KEPT_SECONDS
            if rate < 1.1 * self._rate_at_max:
                # It was something else, so ask less and less often.
                torch.set_num_threads(self._max_threads)
                self._patience *= 2
                self._next_change = now + self._patience
        elif now >= self._next_change and torch.get_num_threads() < self._max_threads:
            torch.set_num_threads(self._max_threads)
        elif now >= self._next_change and self._max_threads > 1 and cores < 0.8 * self._max_threads:
            self._trying_fewer, self._rate_at_max = True, rate
            torch.set_num_threads(max(int(cores), 1))
        self.restart()
