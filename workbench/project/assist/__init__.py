"""Help with labelling: suggestions, click to box and likely mistakes."""
