"""The window's pages, in the order of the work."""
