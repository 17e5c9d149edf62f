"""A run's weights on disk, as safetensors with a checksum."""

import math
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from workbench.api.model import DetectionModel
from workbench.domain.checksums import read_weights, weights_metadata, weights_with_checksum
from workbench.domain.errors import UserError
from workbench.domain.files import replacing
from workbench.domain.i18n import tr
from workbench.domain.recipe import Recipe
from workbench.nn.network import build_network


def save_weights(network: DetectionModel, path: Path, fitness: float) -> None:
    tensors = {name: tensor.cpu().contiguous() for name, tensor in network.state_dict().items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as scratch:
        scratch.write_bytes(weights_with_checksum(save(tensors, {"fitness": str(fitness)})))


def fitness_of(path: Path) -> float:
    """What the weights scored on validation photos; the least possible if missing or damaged."""
    try:
        return float(weights_metadata(read_weights(path))["fitness"])
    except (UserError, KeyError, ValueError):
        return -math.inf


def load_weights(path: Path) -> dict[str, Tensor]:
    try:
        return load(read_weights(path))
    except SafetensorError as error:
        raise UserError(
            tr("The weights in {file} are damaged; restore the file or train again.", file=path)
        ) from error


def load_network(module: str, recipe: Recipe, classes: int, weights: Path) -> DetectionModel:
    """The trained network, on the CPU and ready to predict."""
    tensors = load_weights(weights)
    network = build_network(module, classes, recipe.switches)
    try:
        network.load_state_dict(tensors)
    except RuntimeError as error:
        raise UserError(
            tr(
                "The weights in {file} are damaged or of another network; "
                "restore the file or train again.",
                file=weights,
            )
        ) from error
    return network.eval().requires_grad_(False)
