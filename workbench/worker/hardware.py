"""Chooses the device, and the precision that is fastest on it."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from workbench.domain.errors import out_of_memory
from workbench.domain.i18n import tr
from workbench.nn.network import as_images

Module = TypeVar("Module", bound=nn.Module)

_NAMES = {torch.float32: "fp32", torch.bfloat16: "bf16", torch.float16: "fp16"}
_VOLTA, _TURING, _AMPERE = (7, 0), (7, 5), (8, 0)
_TURING_WITH_TENSOR_CORES = re.compile(r"RTX|\b(T4G?|T10|T40|CMP [45]0HX)\b")
"""GTX 16, MX, T400 to T2000 and CMP 30HX are of that generation too, but have none."""


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    dtype: torch.dtype = torch.float32
    """Of the forward pass in training. Weights, losses and predictions are always fp32."""
    note: str = ""
    """Why a GPU that is there goes unused, with the remedy; else empty."""

    @property
    def name(self) -> str:
        if self.device.type == "cuda":
            return torch.cuda.get_device_name(self.device)
        return "Apple GPU" if self.device.type == "mps" else "CPU"  # not translated

    @property
    def gpus(self) -> tuple[int, ...]:
        """Only cards of one name, as runs of equal minutes on others would not compare."""
        count = torch.cuda.device_count() if self.device.type == "cuda" else 0
        return tuple(n for n in range(count) if torch.cuda.get_device_name(n) == self.name)

    @property
    def cores(self) -> int:
        return torch.get_num_threads()

    @property
    def precision(self) -> str:
        return _NAMES[self.dtype]

    @property
    def layout(self) -> torch.memory_format:
        # Several of MPS's backward kernels take only the default layout.
        return torch.contiguous_format if self.device.type == "mps" else torch.channels_last

    def autocast(self) -> torch.autocast:
        mixed = self.dtype != torch.float32
        return torch.autocast(self.device.type, self.dtype if mixed else None, enabled=mixed)

    def place(self, network: Module) -> Module:
        network.to(self.device, memory_format=self.layout)  # type: ignore[call-overload]
        return network

    def tensor(self, array: NDArray[Any]) -> Tensor:
        tensor = torch.from_numpy(array)
        if self.device.type == "cuda":  # From pinned memory, the copy waits for no earlier work.
            return tensor.pin_memory().to(self.device, non_blocking=True)
        return tensor.to(self.device)

    def images(self, pixels: Tensor) -> Tensor:
        """A network's input. The images travel as bytes, a quarter of their size as floats."""
        return as_images(pixels).contiguous(memory_format=self.layout)


def choose_hardware(gpu: int = 0) -> Hardware:
    """A GPU if torch can compute on it; else the CPU, with a note on any GPU that it cannot use."""
    note = ""
    if torch.cuda.is_available():
        # By default cuDNN rounds fp32 to TF32, and scores would differ from the model file's.
        torch.backends.cudnn.allow_tf32 = False
        try:
            torch.cuda.set_device(gpu % torch.cuda.device_count())  # A run may have moved.
            _try_kernels(torch.device("cuda"))
            return Hardware(torch.device("cuda"), _cuda_dtype())
        except (RuntimeError, torch.cuda.DeferredCudaCallError) as error:
            note = _cuda_note(error)
    elif torch.backends.mps.is_available():
        try:
            _try_kernels(torch.device("mps"))
            return Hardware(torch.device("mps"))
        except RuntimeError:
            note = tr(
                "Torch cannot compute on this Mac's GPU, so the CPU is used; "
                "update macOS and install Orchard Workbench again to use the GPU."
            )
    return Hardware(torch.device("cpu"), _cpu_dtype(), note)


@torch.enable_grad()
def _try_kernels(device: torch.device) -> None:
    """Torch calls a GPU available even if it has no kernels for it, or lacks some for training."""
    weight = torch.ones(1, 1, 2, 2, device=device, requires_grad=True)
    features = functional.conv2d(torch.ones(1, 1, 4, 4, device=device), weight)
    grid = torch.zeros(1, 1, 1, 2, device=device)
    sampled = functional.grid_sample(features, grid, padding_mode="border", align_corners=False)
    (gradient,) = torch.autograd.grad(sampled.sum(), weight)
    gradient.cpu()  # A card reports its errors only once it is waited for.


def _cuda_note(error: Exception) -> str:
    if out_of_memory(error):
        return tr(
            "The NVIDIA card has no free memory, so the CPU is used; "
            "close the programs that use the card, and start Orchard Workbench again."
        )
    # Without a working driver, the card cannot even be asked what it is.
    with suppress(RuntimeError, torch.cuda.DeferredCudaCallError):
        if torch.cuda.get_device_capability() < _TURING:
            return tr(
                "The NVIDIA card is too old for this build of torch, so the CPU is used; to use "
                "the card, install with `uv tool install --reinstall --torch-backend=cu126 .`"
            )
    return tr(
        "Torch cannot compute on the NVIDIA card, so the CPU is used; to use the card, update its "
        "driver and install with `uv tool install --reinstall --torch-backend=auto .`"
    )


def _cpu_dtype() -> torch.dtype:
    # Without these instructions bf16 is emulated, and is far slower than fp32.
    native = torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()
    native = (
        native
        and torch.backends.mkldnn.is_available()
        and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )
    return torch.bfloat16 if native else torch.float32


def _cuda_dtype() -> torch.dtype:
    """Half precision pays only on tensor cores, which came with Volta."""
    capability = torch.cuda.get_device_capability()
    if capability >= _AMPERE:
        return torch.bfloat16
    if capability == _TURING:
        has_tensor_cores = bool(_TURING_WITH_TENSOR_CORES.search(torch.cuda.get_device_name()))
    else:
        has_tensor_cores = capability >= _VOLTA
    return torch.float16 if has_tensor_cores else torch.float32
