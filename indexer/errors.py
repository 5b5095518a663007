"""Errors whose message is one line, meant for the user."""

from engine.errors import EngineError
from store.errors import StoreError


class InputError(Exception):
    """A file, stream, query or option cannot be used."""


class NotMediaError(InputError):
    """A file is neither video nor picture."""


__all__ = ["USER_ERRORS", "EngineError", "InputError", "NotMediaError", "StoreError", "describe"]
USER_ERRORS = (InputError, EngineError, StoreError, OSError)


def describe(error: BaseException) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return str(error)
