"""Finds the photos that show the same image, by geometric verification of each candidate pair."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from workbench.dataset.duplicate_candidates import candidate_pairs
from workbench.dataset.neighbours import MIN_OVERLAP, Link
from workbench.domain.i18n import tr
from workbench.domain.parallel import prefetch
from workbench.domain.progress import Progress, no_progress
from workbench.imaging.alignment import overlap
from workbench.imaging.fingerprints import Fingerprint


def links(
    fingerprints: Sequence[Fingerprint], new: NDArray[np.bool_], progress: Progress = no_progress
) -> list[Link]:
    """Between positions in `fingerprints`, of which at least one is `new`."""
    candidates = candidate_pairs(fingerprints, new, progress)

    def verify(start: int) -> list[Link]:
        pairs = candidates[start : start + 100].tolist()
        overlaps = (
            (a, b, overlap(fingerprints[a], fingerprints[b], mirrored=bool(mirrored)))
            for a, b, mirrored in pairs
        )
        return [Link(*each) for each in overlaps if each[2] >= MIN_OVERLAP]

    verified: dict[tuple[int, int], Link] = {}
    for done, chunk in enumerate(prefetch(verify, range(0, len(candidates), 100))):
        progress(0.5 + 50 * done / len(candidates), tr("Looking for copies"))
        for link in chunk:  # A symmetrical leaf may match its mirror image too, but less well.
            verified.setdefault((link.first, link.second), link)
    return list(verified.values())
