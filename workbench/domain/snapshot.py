"""The frozen input of a run."""

from dataclasses import dataclass

from workbench.domain.photo import Photo, Split


@dataclass(frozen=True)
class Snapshot:
    """The done photos' boxes, classes and split at one moment."""

    classes: tuple[str, ...]
    photos: tuple[Photo, ...]

    def split(self, split: Split) -> tuple[Photo, ...]:
        return tuple(photo for photo in self.photos if photo.split == split)
