"""The one photo decoder, and the geometry that follows it."""
