"""Files, photos and streams, as upright frames with true times."""
