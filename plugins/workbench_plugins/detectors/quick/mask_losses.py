"""Losses on the pixels of organs and lesions. Unknown pixels count for nothing."""

from torch import Tensor
from torch.nn import functional

from workbench.domain.masks import MASK_STRIDE, UNKNOWN
from workbench.nn.losses import cross_entropy


def coverage_loss(logits: Tensor, plane: Tensor) -> Tensor:
    """Cross-entropy against each cell's covered share. Unweighted, it leaves areas unbiased."""
    unknown = plane == UNKNOWN
    covered = functional.avg_pool2d(((plane > 0) & ~unknown).float(), MASK_STRIDE)
    known = 1 - functional.max_pool2d(unknown.float(), MASK_STRIDE)
    return (cross_entropy(logits.float(), covered) * known).mean()


def lesion_class_loss(class_logits: Tensor, plane: Tensor) -> Tensor:
    """Names the lesions' pixels, also those of diffuse symptoms, whose boxes say little."""
    labels = plane[:, MASK_STRIDE // 2 :: MASK_STRIDE, MASK_STRIDE // 2 :: MASK_STRIDE].long()
    on_lesion = (labels > 0) & (labels != UNKNOWN)
    losses = functional.cross_entropy(
        functional.interpolate(class_logits, labels.shape[1:], mode="bilinear"),
        (labels - 1) * on_lesion,
        reduction="none",
        label_smoothing=0.05,
    )
    return (losses * on_lesion).sum() / on_lesion.sum().clamp_min(1)
