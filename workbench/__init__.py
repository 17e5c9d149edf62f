"""Orchard Workbench: from orchard photos to a detector that can be trusted."""
