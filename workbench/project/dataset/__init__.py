"""Related photos, the split and snapshots."""
