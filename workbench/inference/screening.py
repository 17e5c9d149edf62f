"""Which photos a survey should not count, and which a person had best look at."""

from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from workbench.agronomy.class_groups import ClassGroups, Tallies
from workbench.agronomy.measures import Tally
from workbench.agronomy.organs import lesion_classes, organ_classes
from workbench.agronomy.survey import Flag
from workbench.imaging import thumbnails
from workbench.imaging.decode import Pixels, fit_size
from workbench.inference.card import ModelCard
from workbench.inference.model_file import Examination

if TYPE_CHECKING:
    from workbench.imaging.fingerprints import Fingerprint

_SOFTER = 1.1
"""A blurred photo is so much softer than nearly all that the model has learned from."""
_UNSURE_RATIO = 2.5
"""A score within this factor of its threshold is a close call."""
_BURST_SECONDS, _BURST_OVERLAP = 3, 0.6
_MAX_TONE_CHANGE = 12
"""Grey levels, at 16 × 16 pixels. Only photos this alike are compared, where they have no time."""


class Snapshot:
    """A photo's thumbnail in grey, and when it was taken."""

    def __init__(self, pixels: Pixels, taken_at: datetime | None = None) -> None:
        grey = Image.fromarray(pixels).convert("L")
        size = fit_size(grey.size, min(thumbnails.SIZE, max(grey.size)))
        self._grey, self._taken_at = grey.resize(size, Image.Resampling.BILINEAR), taken_at

    @cached_property
    def softness(self) -> float:
        from workbench.imaging.sharpness import softness  # Late, as OpenCV would slow every start.

        return softness(np.asarray(self._grey))

    def soon_after(self, other: "Snapshot") -> bool:
        if self._taken_at and other._taken_at:
            return abs((self._taken_at - other._taken_at).total_seconds()) <= _BURST_SECONDS
        tones = [np.asarray(each._grey.resize((16, 16)), int) for each in (self, other)]
        return bool(np.abs(tones[0] - tones[1]).mean() <= _MAX_TONE_CHANGE)

    def shows_the_same(self, other: "Snapshot") -> bool:
        from workbench.imaging.alignment import overlap

        return overlap(self._fingerprint, other._fingerprint, mirrored=False) >= _BURST_OVERLAP

    @cached_property
    def _fingerprint(self) -> "Fingerprint":
        from workbench.imaging.fingerprints import fingerprint

        return fingerprint(self._grey)


class Bursts:
    """Takes the photos that count, in the order of their names."""

    def __init__(self) -> None:
        self._last: tuple[str, Snapshot, Snapshot] | None = None
        """The block, the photo that stands for the burst, and the burst's last photo."""

    def is_repeat(self, block: str, photo: Snapshot) -> bool:
        if self._last and self._last[0] == block:
            _, first, last = self._last
            if photo.soon_after(last) and photo.shows_the_same(first):
                self._last = block, first, photo
                return True
        self._last = block, photo, photo
        return False


def unfamiliarity(card: ModelCard, seen: Examination, tallies: Tallies, photo: Snapshot) -> Flag:
    from workbench.imaging.sharpness import BLURRED

    flags, familiar = missing_organ(card.groups, tallies), card.familiar
    if photo.softness >= max(BLURRED, _SOFTER * familiar.softness if familiar else 0):
        flags |= Flag.BLURRED
    if familiar and seen.embedding is not None:
        flags |= Flag.UNLIKE_TRAINING * familiar.is_unlike(seen.embedding, top_score(card, seen))
    return flags


def top_score(card: ModelCard, seen: Examination) -> float:
    """Not of a lesion, whose lack makes no photo unfamiliar."""
    return float(np.delete(seen.top_scores, lesion_classes(card.survey_roles)).max(initial=0))


def missing_organ(groups: ClassGroups, tallies: Tallies) -> Flag:
    """Also with lesions, or else the photos whose organ was missed would count only if diseased."""
    counts = groups.counts(tallies)
    boxed = any(counts[index] for index in organ_classes(groups.roles))
    is_seen = boxed or tallies[:, Tally.ORGANS].any()  # A mask can confirm a faint box.
    return Flag.NO_ORGAN if groups.needs_organ and not is_seen else Flag(0)


def draw_weight(
    groups: ClassGroups, tallies: Tallies, top_scores: ArrayLike, thresholds: ArrayLike
) -> float:
    """From 1 to 3, as the model's error on the photo is likely to be: Neyman's allocation."""
    findings = list(groups.findings)
    ratios = (np.maximum(top_scores, 1e-6) / np.maximum(thresholds, 1e-6))[findings]
    found = np.array(groups.counts(tallies))[findings] > 0
    close_calls = (1 - np.abs(np.log(ratios)) / np.log(_UNSURE_RATIO)).clip(0)
    close_calls[(ratios >= 1) & ~found] = 1  # Another class has won its box.
    return float(np.sqrt(1 + 2 * found.any() + 3 * min(close_calls.sum(), 2)))
