"""Figures shared by the window and the commands."""
