"""What the window or a command says to a worker, and what it hears back."""
