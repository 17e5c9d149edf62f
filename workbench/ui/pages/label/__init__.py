"""The Label page."""

from workbench.ui.pages.label.page import LabelPage

__all__ = ["LabelPage"]
