"""The Train page."""

from workbench.ui.pages.train.page import TrainPage

__all__ = ["TrainPage"]
