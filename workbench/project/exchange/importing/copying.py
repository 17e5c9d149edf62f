"""Copies one photo into the project, once it has proved readable."""

import hashlib
import io
from collections.abc import Callable, Mapping
from pathlib import PurePosixPath
from typing import Any

from workbench.domain.files import replacing
from workbench.imaging import exif, fingerprints, thumbnails
from workbench.imaging.decode import (
    NO_MEMORY,
    UnreadablePhoto,
    opened,
    orientation,
    upright,
    upright_size,
)
from workbench.project.labels.photos import sort_key
from workbench.project.store.folder import Project


def copy_in(
    project: Project, name: PurePosixPath, read: Callable[[], bytes], files: Mapping[str, str]
) -> dict[str, Any]:
    """The photo's row, or only its hash if it is among the project's `files` already."""
    try:
        content = read()
    except OSError as error:
        raise UnreadablePhoto(str(name), f"cannot be read ({error.strerror})") from error
    except MemoryError as error:
        raise UnreadablePhoto(str(name), NO_MEMORY) from error
    digest = hashlib.sha256(content).hexdigest()
    place = project.photos / files.get(digest, digest[:32] + name.suffix.lower())
    if digest in files and place.is_file() and place.stat().st_size == len(content):
        return {"hash": digest}

    with opened(io.BytesIO(content), str(name)) as image:
        width, height = upright_size(image)
        latitude, longitude = exif.position(image) or (None, None)
        row = {
            "hash": digest,
            "file": place.name,
            "name": str(name),
            "sort_key": sort_key(str(name)),
            "width": width,
            "height": height,
            "orientation": orientation(image),
            "taken_at": exif.taken_at(image),
            "latitude": latitude,
            "longitude": longitude,
        }
        picture = upright(image, thumbnails.SIZE)  # Reads all of it, so a cut file shows here.
    with replacing(place) as scratch:
        scratch.write_bytes(content)
    thumbnails.save(project.cache, place, picture)
    fingerprints.save(project.cache, place, picture)
    return row
