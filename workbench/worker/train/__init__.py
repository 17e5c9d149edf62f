"""The one training loop, for every detector."""
