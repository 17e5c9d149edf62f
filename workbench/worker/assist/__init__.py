"""Help with labelling, as the worker does it: suggestions, click to box, cross-validation."""
