"""The records that every layer speaks in."""
