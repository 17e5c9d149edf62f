"""A run's weights on disk, as safetensors."""

import math
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import load, save

from workbench.domain.errors import UserError
from workbench.domain.files import replacing
from workbench.domain.recipe import Recipe
from workbench.nn.network import Network, build_network


def save_weights(network: Network[object], path: Path, fitness: float) -> None:
    tensors = {name: tensor.cpu().contiguous() for name, tensor in network.state_dict().items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as scratch:
        scratch.write_bytes(save(tensors, {"fitness": str(fitness)}))


def fitness_of(path: Path) -> float:
    """What the weights scored on validation photos; the least possible if there are none."""
    try:
        with safe_open(path, "pt") as stored:
            return float(stored.metadata()["fitness"])
    except (OSError, SafetensorError):
        return -math.inf


def load_network(module: str, recipe: Recipe, classes: int, weights: Path) -> Network[object]:
    """The trained network, on the CPU and ready to predict."""
    network = build_network(module, classes, recipe.switches)
    try:
        network.load_state_dict(load(weights.read_bytes()))
    except (OSError, SafetensorError, RuntimeError) as error:
        raise UserError(
            f"The weights in {weights} are missing, damaged or of another network; "
            "restore the file or train again."
        ) from error
    return network.eval().requires_grad_(False)
