"""Simulates surveys, and prints how often their 95% intervals hold the truth.

python benchmarks/interval_coverage.py [--repeats 400] [--photos 40] [--answers 0 30]

Each orchard has five blocks of so many photos. Each cell is the coverage by block, then overall.
"""

import argparse
import sys
from itertools import product
from pathlib import Path

import numpy as np

from workbench.agronomy.measures import MEASURES

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.simulated_survey import MODELS, coverage

_INCIDENCES, _PATCHINESS = (0.02, 0.1, 0.3, 0.6), (0.05, 0.6)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=400)
    parser.add_argument("--photos", type=int, default=40)
    parser.add_argument("--answers", type=int, nargs="+", default=[0, 30])
    arguments = parser.parse_args()
    for answers in arguments.answers:
        print(f"{answers} answers:".ljust(26), *(each.id.ljust(11) for each in MEASURES))
        rows = []
        for seed, (*orchard, model) in enumerate(product(_INCIDENCES, _PATCHINESS, MODELS)):
            sizes = {"answers": answers, "repeats": arguments.repeats, "photos": arguments.photos}
            rows.append(coverage(np.random.default_rng(seed), *orchard, MODELS[model], **sizes)[0])
            cells = (f"{100 * block:5.1f} {100 * whole:5.1f}" for block, whole in rows[-1])
            print(f"{orchard} {model}".ljust(26), *cells, flush=True)
        for name, figures in (("least", np.min(rows, axis=0)), ("mean", np.mean(rows, axis=0))):
            print(name.ljust(26), *(f"{100 * a:5.1f} {100 * b:5.1f}" for a, b in figures))
