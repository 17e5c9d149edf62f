"""Gives a new model its first weights."""

import pickle
from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from workbench.api.model import DetectionModel
from workbench.domain.checksums import check_copy
from workbench.domain.errors import UserError
from workbench.domain.i18n import tr
from workbench.jobs.job import TrainJob
from workbench.nn.network import build_network
from workbench.worker.weights import load_weights


def initialise_network(job: TrainJob) -> DetectionModel:
    torch.manual_seed(job.recipe.seed)
    model = build_network(job.module, len(job.snapshot.classes), job.recipe.switches)
    if job.earlier is not None:
        check_copy(job.earlier)
        _copy_earlier_weights(model, job, load_weights(job.earlier))
    for source, file in job.start.items():
        model.start_from(source, read_tensors(file))
    for source in (*job.earlier_sources, *job.start):
        model.mark_pretrained(source)
    return model


def read_tensors(file: Path) -> Mapping[str, Tensor]:
    """Pretrained weights. They were checked when they were fetched; a pack's copy is here."""
    try:
        check_copy(file)
        if file.suffix == ".pth":
            stored = torch.load(file, "cpu", weights_only=True)["model"]
        else:
            stored = load_file(file)
    except (OSError, SafetensorError, pickle.UnpicklingError, RuntimeError, KeyError) as error:
        raise UserError(
            tr("The start weights in {file} are missing or damaged; train again.", file=file)
        ) from error
    return {
        name: each.float() if each.is_floating_point() else each for name, each in stored.items()
    }


def _copy_earlier_weights(
    model: DetectionModel, job: TrainJob, earlier: Mapping[str, Tensor]
) -> None:
    """All that fits. In layers with a row for each class, rows go by the class's name."""
    classes = job.snapshot.classes
    with torch.device("meta"):
        with_extra_class = build_network(
            job.module, len(classes) + 1, job.recipe.switches
        ).state_dict()
    rows = {name.casefold(): row for row, name in enumerate(job.earlier_classes)}
    for name, own in model.state_dict().items():
        if name not in earlier or earlier[name].shape[1:] != own.shape[1:]:
            continue
        if with_extra_class[name].shape == own.shape == earlier[name].shape:
            own.copy_(earlier[name])
        elif len(own) == len(classes) and len(earlier[name]) == len(job.earlier_classes):
            for row, class_name in enumerate(classes):
                if class_name.casefold() in rows:
                    own[row] = earlier[name][rows[class_name.casefold()]]
