"""What is amiss in a project, and the ways to put it right."""
