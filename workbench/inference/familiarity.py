"""Tells photos that are unlike a model's training photos: out-of-distribution detection.

A photo is unlike them if its embedding is far from theirs, by Mahalanobis' distance under
probabilistic PCA. Where every photo should give a confident box, it is enough that it lies at their
edge, by the plain standardised distance, and the model is unsure of it.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from workbench.domain.boxes import Floats

MIN_PHOTOS = 8
_FOLDS = 8
_MIN_EXPLAINED = 0.03
"""Only the principal components with such a share of the variance are told from noise."""
_FAR_DEVIATIONS, _EDGE_DEVIATIONS = 3.5, 2.0
_UNSURE = 0.62
"""Of the typical top score."""
_DOUBT_WEIGHT = 0.15
_MAD_TO_SD = 1.4826


@dataclass(frozen=True)
class Familiarity:
    """It holds means and main directions, and nothing of any one photo."""

    planes: bytes
    """Rows of float32: the mean, the scale, and each principal component."""
    variances: tuple[float, ...]
    """Of each component, and last of any other direction."""
    far: float = 0.0
    edge: float = 0.0
    """The limits of the two distances, as logarithms."""
    confidence: float = 0.0
    """The typical top score; 0 where a photo may rightly have no box."""
    softness: float = 0.0
    """What few training photos exceed. See `imaging.sharpness`."""

    def is_unlike(self, embedding: NDArray[np.float32], top_score: float) -> bool:
        (mahalanobis,), (plain,) = self.log_distances(embedding[None])
        at_edge = plain + self.doubt(top_score) > self.edge
        return bool(mahalanobis > self.far or (top_score < _UNSURE * self.confidence and at_edge))

    def doubt(self, top_scores: ArrayLike) -> Floats:
        """It is capped, so that the lack of a box flags no photo that looks as usual."""
        ratio = self.confidence / np.maximum(top_scores, 1e-6)
        return np.asarray(_DOUBT_WEIGHT * np.log(np.clip(ratio, 0.5, 3)))

    def log_distances(self, embeddings: ArrayLike) -> Floats:
        """Mahalanobis' and the plain one × photos."""
        rows = np.frombuffer(self.planes, "<f4").reshape(len(self.variances) + 1, -1)
        centred = (_unit(embeddings) - rows[0]) / rows[1]
        along, plain = (centred @ rows[2:].T) ** 2, (centred**2).sum(axis=1)
        squares = np.column_stack([along, (plain - along.sum(axis=1)).clip(0)]) / self.variances
        return np.asarray(np.log(np.array([squares.sum(axis=1), plain]) + 1e-9) / 2)


def learn_familiarity(
    embeddings: Floats, top_scores: Floats, softness: Floats, *, always_boxed: bool
) -> Familiarity | None:
    """None with too few photos. The limits are set by cross-validation."""
    if len(embeddings) < MIN_PHOTOS:
        return None
    distances, folds = np.zeros((2, len(embeddings))), np.arange(len(embeddings)) % _FOLDS
    for fold in range(_FOLDS):
        held = folds == fold
        distances[:, held] = _fit(embeddings[~held]).log_distances(embeddings[held])
    fitted = replace(_fit(embeddings), confidence=float(np.median(top_scores)) * always_boxed)
    mahalanobis, doubted = distances[0], distances[1] + fitted.doubt(top_scores)
    # The spread of few photos is itself unsure.
    far = _robust_limit(mahalanobis, _FAR_DEVIATIONS * (1 + MIN_PHOTOS / len(embeddings)))
    return replace(
        fitted,
        far=float(max(far, np.quantile(mahalanobis, 0.98))),
        edge=float((_robust_limit(doubted, _EDGE_DEVIATIONS) + np.quantile(doubted, 0.95)) / 2),
        softness=float(np.quantile(softness, 0.98)),
    )


def _robust_limit(values: Floats, deviations: float) -> float:
    median = np.median(values)
    return float(median + deviations * _MAD_TO_SD * np.median(np.abs(values - median)))


def _fit(embeddings: Floats) -> Familiarity:
    units = _unit(embeddings)
    mean, scale = units.mean(axis=0), units.std(axis=0)
    scale += 0.1 * scale.mean() + 1e-6  # Some channels are dead on every training photo.
    _, singular, components = np.linalg.svd((units - mean) / scale, full_matrices=False)
    variances = singular**2 / len(units)
    kept = min((variances > _MIN_EXPLAINED * variances.sum()).sum(), len(units) // 4)
    noise = variances[kept:].sum() / units.shape[1] + 1e-9
    planes = np.vstack([mean, scale, components[:kept]]).astype("<f4")
    return Familiarity(planes.tobytes(), (*(variances[:kept] + noise).tolist(), float(noise)))


def _unit(embeddings: ArrayLike) -> Floats:
    vectors = np.asarray(embeddings, float)
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9))
