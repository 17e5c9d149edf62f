"""What a plugin implements, and how plugins are found."""

API_VERSION = 2
"""A plugin's record states the version that it was written for. Any up to this one loads."""
