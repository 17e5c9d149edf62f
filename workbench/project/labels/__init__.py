"""Photos, classes and boxes: reading them, and every edit."""
