"""The Photos page."""

from workbench.ui.pages.photos.page import PhotosPage

__all__ = ["PhotosPage"]
