"""One training loop for every detector, with prediction and export."""
