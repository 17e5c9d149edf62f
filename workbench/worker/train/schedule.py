"""How far a run has come, by its steps or by the clock, and what follows from that."""

import math
from collections.abc import Mapping

from workbench.domain.clock import working_seconds
from workbench.domain.recipe import Recipe

VALIDATION_SHARE = 0.06
"""Of a run's time, for validating between epochs."""
LONGEST_VALIDATION = 0.08
"""Of a timed run, for a single validation."""
_FIRST_VALIDATION_SHARE, _FIRST_VALIDATION_SECONDS = 0.25, 60
_SHORT_RUN_SECONDS, _CHEAP_VALIDATION = 180, 0.03
"""A run this short validates only at its end, unless a validation takes under this share of it."""
_SHUTDOWN_SECONDS = 3.0
"""Seconds kept back for the worker to end, and for its parent to record the run."""


class Schedule:
    """Without `recipe.minutes` nothing here depends on the clock, so such a run can be repeated."""

    def __init__(
        self, recipe: Recipe, requested_at: float, steps_per_epoch: int, *, validation_cost: float
    ) -> None:
        """The minutes count from `requested_at`. `validation_cost` is a guess at one, in steps."""
        self.recipe = recipe
        self.step = 0
        self._total_steps = recipe.epochs * steps_per_epoch
        self._validation_cost = validation_cost
        self._epochs_apart = max(1, math.ceil(validation_cost / steps_per_epoch / VALIDATION_SHARE))
        self._budget = math.inf if recipe.minutes is None else recipe.minutes * 60
        self._requested_at, self._began = requested_at, working_seconds()
        self._step_seconds = 0.0
        self._stepped_at = self._began
        self._validation_seconds: float | None = None
        self._total_validation_seconds = 0.0
        self._share = self._first_share = 0.0
        self._first_step = 0

    @property
    def seconds(self) -> float:
        return working_seconds() - self._requested_at

    @property
    def share(self) -> float:
        """From 0 to 1, where training ends. It never falls."""
        return self._share

    @property
    def finished(self) -> bool:
        return self._share >= 1

    @property
    def spent(self) -> float:
        """The share of its minutes that has gone; 0 without any."""
        return self.seconds / self._budget

    def share_at(self, step: int) -> float:
        """For images that are made a few steps ahead. By steps, it is the same on every run."""
        return step / self._total_steps if self.recipe.minutes is None else self._share

    @property
    def validation_limit(self) -> float:
        left = self._budget - self.seconds - _SHUTDOWN_SECONDS
        return min(LONGEST_VALIDATION * self._budget, max(left, 0))

    def state(self) -> dict[str, float]:
        return {"step": self.step, "share": self._share, "seconds": self.seconds}

    def resume(self, state: Mapping[str, float]) -> None:
        """Go on as if the time between had never passed, and this start had taken none."""
        self.step, self._share = int(state["step"]), state["share"]
        self._first_step, self._first_share = self.step, self._share
        self._requested_at = self._began - state["seconds"]

    def record_step(self) -> None:
        self.step += 1
        self._stepped_at = working_seconds()
        spent = self._stepped_at - self._began
        self._step_seconds = (spent - self._total_validation_seconds) / (
            self.step - self._first_step
        )
        available = self._requested_at + self._budget - self._began - self._reserve()
        rest = spent / available if available > 0 else 1.0
        by_clock = self._first_share + (1 - self._first_share) * rest
        self._share = min(1.0, max(self._share, self.step / self._total_steps, by_clock))

    def follow(self, share: float) -> None:
        """Take the share of another process's clock."""
        self._share = share

    def record_validation(self, seconds: float) -> None:
        """`seconds` is what the next will take: the first also makes frozen features."""
        self._validation_seconds = seconds
        self._total_validation_seconds += working_seconds() - self._stepped_at

    def validation_due(self, epoch: int) -> bool:
        """The last epoch is always validated, and mostly an early one, which saves weights."""
        if self.finished:
            return True
        if self.seconds + 2 * self._reserve() > self._budget:
            return False
        if self.recipe.minutes is None:
            return epoch == 1 or epoch % self._epochs_apart == 0
        if self._validation_seconds is None:
            is_cheap = self._validation_cost * self._step_seconds < _CHEAP_VALIDATION * self._budget
            if self._budget <= _SHORT_RUN_SECONDS and not is_cheap:
                return False
            # A short run has time for few, and its very first epoch would tell nothing.
            return (
                self._share >= _FIRST_VALIDATION_SHARE or self.seconds >= _FIRST_VALIDATION_SECONDS
            )
        spent = working_seconds() - self._began
        return self._total_validation_seconds + self._validation_seconds <= VALIDATION_SHARE * spent

    def learning_rate(self) -> float:
        """For the next step: a linear warm-up, times a cosine decay."""
        recipe, share = self.recipe, max(self._share, (self.step + 1) / self._total_steps)
        warmup = share / recipe.warmup if recipe.warmup else 1.0
        # A paper's share of a short run would be a step or two: take 100, or a tenth of the run.
        warmup = min(1.0, warmup, max((self.step + 1) / 100, share / 0.1))
        cosine = (1 + math.cos(math.pi * self._share)) / 2
        return (
            recipe.learning_rate * warmup * (recipe.final_rate + (1 - recipe.final_rate) * cosine)
        )

    def ema_decay(self) -> float:
        """The EMA spans about the latest tenth of the steps, whatever the run's length."""
        return min(self.recipe.ema, self.step / (self.step + 9))

    def _reserve(self) -> float:
        """Seconds to keep for one more step, the last validation and the weights."""
        validation = self._validation_seconds
        if validation is None:
            guess = 1.25 * self._validation_cost * self._step_seconds
            longest = LONGEST_VALIDATION * self._budget + 1
            return self._step_seconds + min(guess, longest) + _SHUTDOWN_SECONDS
        return self._step_seconds + 1.25 * validation + _SHUTDOWN_SECONDS
