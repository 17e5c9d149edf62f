"""The one score, by which every detector is judged."""
