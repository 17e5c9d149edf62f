"""Orchards whose truth is known, and models that err on them."""

from dataclasses import dataclass

import numpy as np

from workbench.agronomy.calibration import calibrate
from workbench.agronomy.estimation import Evidence
from workbench.agronomy.measures import MEASURES, Tally
from workbench.agronomy.sampling import Domains
from workbench.agronomy.two_phase import draw_order

BLOCKS = np.array([0.4, 0.7, 1.0, 1.4, 1.5])
"""Each block's incidence, as a multiple of the orchard's."""
_LESIONS, _AREA = 3, 0.02
"""On a diseased leaf, on average; and of one lesion."""


@dataclass(frozen=True)
class Model:
    sensitivity: float
    """For a diseased leaf."""
    false_alarms: float
    """On a healthy leaf."""
    area: float
    """What it measures of a lesion's area."""
    healthy_recall: float


MODELS = {
    "good": Model(0.95, 0.005, 1.0, 0.95),
    "reads low": Model(0.6, 0.005, 0.75, 0.95),
    "reads high": Model(0.95, 0.08, 1.25, 0.7),
    "poor": Model(0.7, 0.05, 0.9, 0.8),
}


def photographs(rng, incidence, patchiness, model, leaves=4):
    """The true and the found tallies. `patchiness` is the correlation of one photo's leaves."""
    count, spread = len(incidence), 1 / patchiness - 1
    organs = 1 + rng.poisson(leaves - 1, count)
    sick = rng.binomial(organs, rng.beta(incidence * spread, (1 - incidence) * spread))
    lesions = sick + rng.negative_binomial(sick + 1e-9, 1 / _LESIONS)
    area = rng.gamma(lesions + 1e-9, _AREA) * (lesions > 0)
    true = np.column_stack([lesions, organs, sick, organs, area])

    # A hard photo hides all its leaves alike.
    hits = rng.binomial(sick, rng.beta(4 * model.sensitivity, 4 * (1 - model.sensitivity), count))
    seen = rng.binomial(organs - sick, model.healthy_recall)
    alarms = rng.binomial(
        seen, rng.beta(4 * model.false_alarms, 4 * (1 - model.false_alarms), count)
    )
    share = hits / sick.clip(1)
    found = np.zeros_like(true)
    found[:, Tally.BOXES] = hits + rng.binomial(lesions - sick, 0.85 * share) + alarms
    found[:, Tally.ORGANS] = found[:, Tally.MEASURED] = sick + seen
    found[:, Tally.DISEASED] = hits + alarms
    found[:, Tally.AREA] = model.area * area * share * rng.gamma(25, 1 / 25, count) + 0.005 * alarms
    return true, found


def true_values(rng, prevalence, patchiness):
    """Measures × (the blocks, and then all), from very many photos."""
    blocks = np.repeat(np.arange(len(BLOCKS)), 40_000)
    true, _ = photographs(rng, prevalence * BLOCKS[blocks], patchiness, MODELS["good"])
    parts = Domains(blocks, len(BLOCKS)), Domains.one(len(blocks))
    return np.array([np.concatenate([p.ratio(m.pairs(true)) for p in parts]) for m in MEASURES])


def coverage(rng, prevalence, patchiness, model, *, answers, repeats, photos=40, tested=100):
    """Measures × (by block, overall): how often an interval holds the truth, and its mean width.

    The model's record is from photos with an incidence of 20%, whatever the orchard has.
    """
    truth, results = true_values(rng, prevalence, patchiness), []
    blocks = np.repeat(np.arange(len(BLOCKS)), photos)
    parts = Domains(blocks, len(BLOCKS)), Domains.one(len(blocks))
    for _ in range(repeats):
        true, found = photographs(rng, prevalence * BLOCKS[blocks], patchiness, model)
        labels, on_test = photographs(rng, np.full(tested, 0.2), patchiness, model)
        weights = 1.0 + (found[:, Tally.BOXES] > 0)
        judged = draw_order(weights, blocks, rng.integers(2**32))[:answers]
        for measure, values in zip(MEASURES, truth, strict=True):
            evidence = Evidence(
                measure,
                measure.pairs(found),
                weights,
                record=calibrate(measure.pairs(on_test), measure.pairs(labels)),
                answered=judged,
                true=measure.pairs(true)[judged],
                drawn=np.ones(len(judged), bool),
            )
            for domains, wanted in zip(parts, (values[:-1], values[-1:]), strict=True):
                each = evidence.estimate(domains)
                held = (each.low <= wanted) & (wanted <= each.high)
                results.append((held.mean(), (each.high - each.low).mean()))
    return np.array(results).reshape(repeats, len(MEASURES), 2, 2).mean(axis=0).transpose(2, 0, 1)
