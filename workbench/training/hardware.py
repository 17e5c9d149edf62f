"""Chooses the device, and the precision that is fastest on it."""

from dataclasses import dataclass
from typing import Any, TypeVar

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from workbench.nn.network import as_images

Module = TypeVar("Module", bound=nn.Module)

_NAMES = {torch.float32: "fp32", torch.bfloat16: "bf16", torch.float16: "fp16"}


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
        return "Apple GPU" if self.device.type == "mps" else "CPU"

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
        """A network's input. The pictures travel as bytes, a quarter of their size as floats."""
        return as_images(pixels).contiguous(memory_format=self.layout)


def choose_hardware() -> Hardware:
    if torch.cuda.is_available():
        # By default cuDNN rounds fp32 to TF32, and scores would differ from the model file's.
        torch.backends.cudnn.allow_tf32 = False
        return Hardware(torch.device("cuda"), _cuda_dtype())
    if torch.backends.mps.is_available():
        return Hardware(torch.device("mps"))
    # Without these instructions bf16 is emulated, and is far slower than fp32.
    native = torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()
    native = (
        native
        and torch.backends.mkldnn.is_available()
        and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )
    return Hardware(torch.device("cpu"), torch.bfloat16 if native else torch.float32)


def _cuda_dtype() -> torch.dtype:
    generation, _ = torch.cuda.get_device_capability()
    if generation >= 8:
        return torch.bfloat16
    # The GTX 16 cards are of the generation that brought tensor cores, but have none.
    has_tensor_cores = generation == 7 and "GTX 16" not in torch.cuda.get_device_name()
    return torch.float16 if has_tensor_cores else torch.float32
