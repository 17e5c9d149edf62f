"""Splitting, balancing, augmenting and checking labelled photos."""
