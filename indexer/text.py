"""Showing text that was read, or that names a file, to a person."""

import re

_UNSPACED = "\u0e00-\u0eff\u2e80-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uffef"  # Thai, Lao, Chinese and Japanese.
_ADDED_SPACE = re.compile(f"(?<=[{_UNSPACED}]) (?=[{_UNSPACED}])|(?<=[A-Z]{{3}}/) (?=[A-Z])")


def printable(text: str) -> str:
    """With control characters spelled out, so that a terminal shows them and does not obey them."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def natural(words: str) -> str:
    """Without the spaces that were put between words: in scripts that use none, and in EXIT/SORTIE."""
    return words if words.isascii() and "/" not in words else _ADDED_SPACE.sub("", words)
