class StoreError(Exception):
    """The index cannot be used. The message is one line, meant for the user."""
