"""Files that the window loads."""
