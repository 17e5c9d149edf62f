"""One organ or photo, tinted by its true outlines and by each run."""

import numpy as np
from PIL import Image

from workbench.agronomy.severity_check import Pair, SeverityCheck
from workbench.domain.i18n import tr
from workbench.imaging.decode import open_photo, upright
from workbench.inference.severity_outputs import draw_severity

_EDGE, _MAX_RUNS, _MARGIN = 1600, 3, 0.06


def pictures_of(check: SeverityCheck, pair: Pair) -> list[tuple[str, Image.Image]]:
    """Each with its title. A photo that has no outlines comes first as it is."""
    photo = pair.photo
    with open_photo(photo.path, photo.name) as original:
        image = upright(original, _EDGE)
    sources = [(tr("Your outlines"), check.truth)]
    sources += [(run.name, run.by_photo) for run in check.runs[:_MAX_RUNS]]
    pictures = [] if photo.id in check.truth else [(tr("Photo"), image)]
    pictures += [
        (title, draw_severity(image.copy(), photo.width, by_photo[photo.id], check.scale))
        for title, by_photo in sources
        if photo.id in by_photo
    ]
    if pair.organ is None:
        return pictures
    corners = np.multiply(
        check.truth[photo.id].organs[pair.organ].corners, image.width / photo.width
    )
    margin = _MARGIN * max(image.size) * np.array([-1, -1, 1, 1])
    left, top, right, bottom = (corners + margin).clip(0, image.size * 2).tolist()
    return [(title, each.crop((left, top, right, bottom))) for title, each in pictures]
