"""The built-in label formats."""
