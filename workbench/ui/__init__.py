"""The window. Its process never loads torch."""
