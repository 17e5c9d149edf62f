"""From a run to its model file."""
