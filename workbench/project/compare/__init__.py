"""Runs side by side: comparisons, rankings, rivals and studies."""
