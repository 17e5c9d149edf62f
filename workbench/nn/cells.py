"""The names of `anchors` in version 1 of the plugin API."""

from workbench.nn.anchors import AnchorPoints as Cells
from workbench.nn.anchors import anchor_points as cells_of
from workbench.nn.anchors import flatten_levels as in_a_row

__all__ = ["Cells", "cells_of", "in_a_row"]  # not translated
