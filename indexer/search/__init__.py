"""The store's candidates, ranked by their text and their evidence."""
