"""What a model's findings mean for a crop. Plain functions on arrays."""
