"""Use cases over a project's database, shared by the window and the commands."""
