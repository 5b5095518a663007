"""The form in which words are compared: letters and digits, without case or accents."""

import unicodedata
from functools import cache

# Letters whose stroke or ligature Unicode does not decompose.
_PLAIN = {"ł": "l", "ø": "o", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"}


@cache
def _fold_character(character: str) -> str:
    if unicodedata.category(character) == "So":  # ™ and ℃ would otherwise decompose into letters.
        return ""
    parts = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    kept = (part for part in parts if unicodedata.category(part)[0] in "LNM" and not "\u0300" <= part <= "\u036f")
    return "".join(_PLAIN.get(part, part) for part in kept)


def fold(text: str) -> str:
    """`Zürich` gives `zurich`, `RE16 TGK` gives `re16tgk`, and `&` gives nothing."""
    if text.isascii() and text.isalnum():
        return text.lower()
    return unicodedata.normalize("NFC", "".join(map(_fold_character, text)))
