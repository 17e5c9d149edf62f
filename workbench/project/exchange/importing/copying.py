"""Copies one photo into the project, once it has proved readable."""

import hashlib
import io
from collections.abc import Callable, Mapping
from pathlib import PurePosixPath
from typing import Any

from workbench.domain.files import replacing
from workbench.imaging import exif, fingerprints, thumbnails
from workbench.imaging.decode import (
    UnreadablePhoto,
    open_photo,
    orientation,
    upright,
    upright_size,
)
from workbench.imaging.problems import Reason
from workbench.project.labels.photos import sort_key
from workbench.project.store.folder import Project


def copy_in(
    project: Project, name: PurePosixPath, read: Callable[[], bytes], files: Mapping[str, str]
) -> dict[str, Any]:
    """The photo's row, or only its hash if it is among the project's `files` already."""
    try:
        content = read()
    except OSError as error:
        raise UnreadablePhoto(str(name), Reason.CANNOT_READ, detail=str(error.strerror)) from error
    except MemoryError as error:
        raise UnreadablePhoto(str(name), Reason.NO_MEMORY) from error
    digest = hashlib.sha256(content).hexdigest()
    path = project.photos / files.get(digest, digest[:32] + name.suffix.lower())
    if digest in files and path.is_file() and path.stat().st_size == len(content):
        return {"hash": digest}

    with open_photo(io.BytesIO(content), str(name)) as image:
        width, height = upright_size(image)
        latitude, longitude = exif.position(image) or (None, None)
        row = {
            "hash": digest,
            "file": path.name,
            "name": str(name),
            "sort_key": sort_key(str(name)),
            "width": width,
            "height": height,
            "orientation": orientation(image),
            "taken_at": exif.taken_at(image),
            "latitude": latitude,
            "longitude": longitude,
        }
        preview = upright(image, thumbnails.SIZE)  # Reads all of it, so a cut file shows here.
    with replacing(path) as scratch:
        scratch.write_bytes(content)
    thumbnails.save(project.cache, path, preview)
    fingerprints.save(project.cache, path, preview)
    return row
