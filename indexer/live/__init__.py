"""Live streams: receiving them, indexing them as they play, and alerts."""
