"""The hardware that a recipe is chosen for."""

import shutil
import sys
from dataclasses import dataclass

from workbench.domain.i18n import tr

CUDA_ADVICE = tr(
    "This computer has an NVIDIA card that torch cannot use, so training runs on the CPU. To mend "
    "that, update the card's driver and run: uv tool install --reinstall --torch-backend=auto ."
)


@dataclass(frozen=True)
class Machine:
    device: str
    """As a worker names it: `CPU`, `Apple GPU`, or an NVIDIA card's own name."""
    precision: str
    cores: int = 2
    note: str = ""
    """Why a card that torch sees goes unused."""
    gpus: tuple[int, ...] = ()
    """The numbers of its NVIDIA cards of that name. Each can take a run."""

    @property
    def has_gpu(self) -> bool:
        return self.device != "CPU"

    @property
    def speed(self) -> float:
        """Roughly, against two CPU cores with bf16."""
        if self.has_gpu:
            return 4.0 if self.device == "Apple GPU" else 12.0
        return float((min(self.cores, 8) / 2) ** 0.7 * (1 if self.precision == "bf16" else 0.4))

    @property
    def title(self) -> str:
        if self == ANY_GPU:
            return tr("a GPU (mixed precision)")
        if self.has_gpu:
            return f"{self.device} ({self.precision})"
        return tr("the CPU ({precision})", precision=self.precision)

    @property
    def advice(self) -> str:
        if self.note:
            return self.note
        if not self.has_gpu and sys.platform != "darwin" and shutil.which("nvidia-smi"):
            return CUDA_ADVICE
        return ""


ANY_GPU = Machine("GPU", "mixed")
"""What a pack is planned for."""
