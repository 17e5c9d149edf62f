"""Weights that follow from their tensors' names alone. They stand in for a run's, which are too
large to keep among the stored files."""

import zlib

import numpy as np
import torch
from safetensors.torch import save_file


def write_seeded_weights(network, file):
    tensors = {}
    for name, tensor in network.state_dict().items():
        noise = np.random.default_rng(zlib.crc32(name.encode())).uniform(-1, 1, tuple(tensor.shape))
        if tensor.ndim > 1:
            values = noise * (3 / tensor.shape[1:].numel()) ** 0.5
        elif name.endswith(("weight", "running_var")):
            values = 1 + 0.1 * noise
        else:
            values = 0.1 * noise
        tensors[name] = torch.tensor(values).to(tensor.dtype)
    save_file(tensors, file, {"fitness": "0.0"})
    return file


def seeded_pixels():
    return np.random.default_rng(0).integers(0, 256, (1, 64, 96, 3), np.uint8)
