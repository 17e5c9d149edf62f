"""Planning, training, packing and scoring runs."""
