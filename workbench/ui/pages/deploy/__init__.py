"""The Deploy page."""

from workbench.ui.pages.deploy.page import DeployPage

__all__ = ["DeployPage"]
