"""Drawn leaves with enough texture to be matched, and the split that they get."""

import numpy as np
from PIL import Image

from support.factories import details, write
from workbench.dataset.sample import draw_leaf
from workbench.project.dataset import snapshots
from workbench.project.store.folder import Project


def leaf(seed):
    return Image.fromarray(draw_leaf(np.random.default_rng(seed), (320, 240))[0])


def splits(folder):
    """Where each photo is for training: None if it is left out."""
    names = {each.id: name for name, each in details(folder).items()}
    with Project(folder) as project:
        return {names[p.id]: p.split for p in snapshots.split_and_read(project).snapshot.photos}


def write_labelled(path, image):
    write(path.with_suffix(".txt"), "0 .5 .5 .5 .5")
    image.save(path)
    return path
