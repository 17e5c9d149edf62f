"""Keeps a view supplied with a sharp image, and the next photos decoded before they are due."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, QTimer
from PySide6.QtGui import QImage

from workbench.domain.i18n import tr
from workbench.imaging.decode import open_photo, upright
from workbench.project.labels.photos import Details
from workbench.ui.canvas.view import PhotoView
from workbench.ui.image_cache import ImageCache, to_qt

_MEGABYTES = 40

Key = tuple[Path, int]
"""A photo, and the length of its longer edge."""


def _decode(key: Key) -> QImage:
    with open_photo(key[0], tr("This photo")) as image:
        return to_qt(upright(image, key[1]))


class PhotoPrefetcher(QObject):
    def __init__(self, view: PhotoView) -> None:
        super().__init__(view)
        self._view = view
        self._photos: Sequence[Details] = []
        self._images = ImageCache(self, _decode, megabytes=_MEGABYTES)
        self._images.ready.connect(self._show_best)
        # Decoding starts once the frame is out, as it would take a core from the painting.
        self._request_timer = QTimer(self, singleShot=True, interval=20)
        self._request_timer.timeout.connect(self._request)
        view.view_changed.connect(self._update)

    @property
    def sharp(self) -> bool:
        wanted = self._images.get(self._key(self._photos[0])) if self._photos else None
        return wanted is not None and wanted is self._view.image

    def show(
        self, photo: Details, upcoming: Sequence[Details] = (), *, keep_view: bool = True
    ) -> None:
        if not self._photos or self._photos[0].path != photo.path:
            self._images.forget_failures()
            self._view.set_image(None)
        self._photos = [photo, *upcoming]
        view = replace(self._view.view, photo=(photo.width, photo.height))
        self._view.set_view(view if keep_view else replace(view, zoom=1.0, centre=(0.5, 0.5)))
        self._update()

    def _key(self, photo: Details, *, zoomed: bool = True) -> Key:
        """Fitted, exactly the size on screen. Zoomed, the whole photo or a half or a quarter."""
        view = replace(self._view.view, photo=(photo.width, photo.height))
        longest, ratio = max(photo.width, photo.height), self._view.devicePixelRatio()
        if view.zoom == 1 or not zoomed:
            return photo.path, min(longest, max(round(longest * view.fit * ratio), 1))
        divisor = next((n for n in (8, 4, 2) if view.scale * ratio * n <= 1), 1)
        return photo.path, longest // divisor

    def _update(self) -> None:
        self._show_best()
        if self.sharp:
            self._request_timer.start()
        else:
            self._request()

    def _show_best(self) -> None:
        if not self._photos:
            return
        best = self._images.get(self._key(self._photos[0]))
        if best is None and self._view.image is None:
            best = self._images.get(self._key(self._photos[0], zoomed=False))
        if best is not None:
            self._view.set_image(best)

    def _request(self) -> None:
        keys: list[Key] = []
        budget = _MEGABYTES * 2**20
        for photo in self._photos:
            key = self._key(photo)
            budget -= (
                4 * key[1] ** 2 * min(photo.width, photo.height) // max(photo.width, photo.height)
            )
            if budget > 0 or len(keys) < 2:
                keys.append(key)
        self._images.want(keys)
