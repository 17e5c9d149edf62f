"""The Dataset page."""

from workbench.ui.pages.dataset.page import DatasetPage

__all__ = ["DatasetPage"]
