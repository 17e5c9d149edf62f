"""Prints what share of each folder's photos a model file flags as unfamiliar, and why.

python benchmarks/unfamiliar.py FILE.onnx FOLDER...
"""

import sys
import tempfile
from pathlib import Path

from workbench.agronomy.survey import UNFAMILIAR, Flag
from workbench.inference import batch

if __name__ == "__main__":
    model, *folders = map(Path, sys.argv[1:])
    for folder in folders:
        with tempfile.TemporaryDirectory() as scratch:
            flags = batch.detect(model, [folder], Path(scratch, "out")).survey.photos.flags
        reasons = (f"{each.id} {(flags & each > 0).sum()}" for each in Flag if (flags & each).any())
        share = (flags & UNFAMILIAR > 0).mean()
        print(f"{model.stem} on {folder}: {share:.1%} of {len(flags)}", *reasons, sep="; ")
