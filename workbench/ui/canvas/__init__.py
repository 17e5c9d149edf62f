"""The surface on which boxes are drawn."""
