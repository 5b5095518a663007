class EngineError(Exception):
    """A model, device, word list or training set cannot be used. The message is one line, meant for the user."""
