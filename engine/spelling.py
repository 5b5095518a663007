"""Writing a chosen word in the manner of what was read."""

import re
from itertools import pairwise

from rapidfuzz.distance import Levenshtein

from engine.folding import fold


def twinned(text: str) -> str:
    """The text with its opening `l` as `I`, or the reverse. In most sans-serif type nothing tells them apart.

    Short words keep their `l`: code is full of them, such as `lstat` and `lpad`.
    """
    return re.sub(r"^(\W*)(l(?=[a-z]{5})|I(?=[a-z]{3}))", lambda found: found[1] + "lI"[found[2] == "l"], text)


def respelled(text: str, term: str) -> str:
    """The text with its letters changed to spell the folded term. Its case, accents and punctuation stay."""
    if fold(text) == term:
        return text
    if fold(twin := twinned(text)) == term:
        return twin
    owners = [place for place, character in enumerate(text) for _ in fold(character)]
    characters = list(text.lower())
    for edit in list(Levenshtein.editops(fold(text), term))[::-1]:
        place = owners[edit.src_pos] if edit.src_pos < len(owners) else owners[-1] + 1
        characters[place : place + (edit.tag != "insert")] = "" if edit.tag == "delete" else term[edit.dest_pos]
    changed = "".join(characters)
    return in_case_of(text, changed if fold(changed) == term else term)  # An edit may fall inside `ß` or `æ`.


def in_case_of(text: str, word: str) -> str:
    """The word in the case of the text, and within the punctuation around it."""
    places = [place for place, character in enumerate(text) if fold(character)]
    if not places:
        return word
    before, shown, after = text[: places[0]], text[places[0] : places[-1] + 1], text[places[-1] + 1 :]
    kept = [place for place, character in enumerate(word) if fold(character)]
    word = word[kept[0] : kept[-1] + 1].lower()
    capitals, small = sum(map(str.isupper, shown)), sum(map(str.islower, shown))
    if capitals > small or not small:
        return before + word.upper() + after
    cased = [c.upper() if shown[0].isupper() and last == " " else c for last, c in pairwise(f" {word}")]
    for block in Levenshtein.opcodes(word, shown.lower()):
        if block.tag == "equal" and len(shown.lower()) == len(shown):
            cased[block.src_start : block.src_end] = shown[block.dest_start : block.dest_end]
    return before + "".join(cased) + after
