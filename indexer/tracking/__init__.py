"""Following words through frames, and paying only for what changes."""
