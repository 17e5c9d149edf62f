"""The choice of a device and a precision, with stand-ins for the cards."""

from dataclasses import replace

import pytest
import torch
from support.painted_photos import GFCD

from workbench.worker import hardware
from workbench.worker.hardware import choose_hardware
from workbench.worker.train.optimisers import optimisers

NO_KERNEL = "CUDA error: no kernel image is available for execution on the device"


@pytest.fixture
def plug_in(monkeypatch):
    """Makes torch see a GPU. Its tensors are the CPU's, and its convolutions may fail."""
    honest = hardware._try_kernels

    def plug(name, capability=None, failure=None):
        def fail(*_):
            raise failure

        monkeypatch.setattr(torch.cuda, "is_available", lambda: capability is not None)
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: capability is None)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
        monkeypatch.setattr(torch.cuda, "set_device", lambda _: None)
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda *_: name)
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda *_: capability)
        monkeypatch.setattr(hardware, "_try_kernels", lambda _: honest(torch.device("cpu")))
        if failure:
            monkeypatch.setattr(torch.nn.functional, "conv2d", fail)

    return plug


@pytest.mark.parametrize(
    ("capability", "precision", "names"),
    [
        ((6, 1), "fp32", ["GeForce GTX 1080", "Tesla P40"]),
        ((7, 0), "fp16", ["Tesla V100-SXM2-16GB", "TITAN V"]),
        ((7, 5), "fp16", ["GeForce RTX 2060", "Quadro RTX 4000", "TITAN RTX", "Tesla T4", "T4G"]),
        ((7, 5), "fp32", ["T400 4GB", "T500", "T550 Laptop GPU", "T600", "Quadro T1000", "T1200"]),
        ((7, 5), "fp32", ["Quadro T2000", "GeForce MX450", "MX550", "GTX 1660 Ti", "CMP 30HX"]),
        ((8, 6), "bf16", ["GeForce RTX 3060", "GeForce MX570"]),
    ],
)
def test_half_precision_is_for_cards_with_tensor_cores(plug_in, capability, precision, names):
    for name in names:
        plug_in(f"NVIDIA {name}", capability)
        chosen = choose_hardware()
        assert (chosen.name, chosen.precision, chosen.note) == (f"NVIDIA {name}", precision, "")


@pytest.mark.parametrize(
    ("capability", "failure", "remedy"),
    [
        ((6, 1), RuntimeError(NO_KERNEL), "cu126"),
        ((12, 0), RuntimeError(NO_KERNEL), "update its driver"),
        ((8, 6), torch.OutOfMemoryError("CUDA out of memory"), "close the programs"),
        (None, NotImplementedError("not currently implemented for the MPS device"), "macOS"),
    ],
)
def test_a_gpu_that_cannot_compute_gives_way_to_the_cpu(plug_in, capability, failure, remedy):
    plug_in("a card", capability, failure)
    chosen = choose_hardware()
    assert chosen.name == "CPU"
    assert remedy in chosen.note


def test_an_apple_gpu_that_computes_is_used(plug_in):
    plug_in("M2")
    assert (choose_hardware().name, choose_hardware().note) == ("Apple GPU", "")


def test_sgd_keeps_no_stray_momentum_from_a_skipped_first_step(monkeypatch):
    monkeypatch.setattr(torch, "empty_like", lambda like: torch.full_like(like, 1e6))
    recipe = replace(GFCD.published, optimizer="sgd", momentum=0.9, weight_decay=0.0)
    early, thawed = (torch.nn.Parameter(torch.ones(2, 2)) for _ in range(2))
    (sgd,) = optimisers([early, thawed], [thawed], replace(recipe, pretrained_rate=1.0))
    scaler = torch.amp.GradScaler("cpu")
    for weight in (early, thawed):
        for slope in (torch.inf, 1.0):
            scaler.scale(slope * weight.sum()).backward()
            scaler.unscale_(sgd)
            for group in sgd.param_groups:
                group["lr"] = 0.1
            scaler.step(sgd)
            scaler.update()
            sgd.zero_grad()
        assert torch.allclose(weight, torch.tensor(1 - 0.1 * 1.9))  # One step of Nesterov's.
