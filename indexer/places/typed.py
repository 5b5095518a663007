"""Positions, boxes and distances as people type or paste them."""

import re
from collections.abc import Sequence

from indexer.errors import InputError
from store.earth import Bounds, Position

Coordinates = str | Sequence[float]
_NUMBER = r"\d+(?:\.\d*)?"
_ANGLE = rf"([+-]?)({_NUMBER})(?:°\s*(?:({_NUMBER})['′]\s*(?:({_NUMBER})[\"″])?)?)?"
_METRES = {"": 1, "m": 1, "km": 1000, "ft": 0.3048, "mi": 1609.344}


def _parts(text: str) -> list[str]:
    text = text.strip(" ()[]").replace("−", "-").upper().removeprefix("GEO:")
    text = re.sub(r"(?<=[°'′])\s+(?=[\d.]+['′\"″])", "", text)
    text = re.sub(r"(?<=[NSEW])\s+" if text[:1].isalpha() else r"\s+(?=[NSEW])", "", text)
    # Where a semicolon or a space parts the numbers, a comma between digits is a decimal one.
    if "." not in text and re.search(r"[;\s]", text):
        text = re.sub(r"(?<=\d),(?=\d)", ".", text)
    return re.split(r"[,;\s]+", text)


def _degrees(part: str, compass: str) -> float:
    """`compass` is the letter for positive degrees, then that for negative ones."""
    found = re.fullmatch(rf"([{compass}]?){_ANGLE}([{compass}]?)", part)
    if not found or (found[1] and found[6]) or (found[2] and found[1] + found[6]):
        raise ValueError(part)
    whole, minutes, seconds = (float(number or 0) for number in found.group(3, 4, 5))
    if max(minutes, seconds) >= 60:
        raise ValueError(part)
    return (whole + minutes / 60 + seconds / 3600) * (-1 if found[1] + found[2] + found[6] in ("-", compass[1]) else 1)


def _angles(value: Coordinates, compasses: Sequence[str]) -> list[float]:
    if isinstance(value, str):
        angles = [_degrees(part, compass) for part, compass in zip(_parts(value), compasses, strict=True)]
    else:
        angles = list(map(float, value))
    if not all(abs(a) <= (90 if compass == "NS" else 180) for a, compass in zip(angles, compasses, strict=True)):
        raise ValueError(value)
    return angles


def position(value: Coordinates) -> Position:
    try:
        found = Position(*_angles(value, ["NS", "EW"]))
    except ValueError:
        raise InputError(
            f"{value!r} is not a position. Write the latitude (-90 to 90), then the longitude: 45.517,-122.573."
        ) from None
    if not any(found):
        raise InputError("0,0 is what a receiver gives when it has no fix, so nothing is placed there.")
    return found


def bounds(value: Coordinates) -> Bounds:
    try:
        found = Bounds(*_angles(value, ["EW", "NS"] * 2))
        # A west just east of its east would mean nearly the whole globe, and is surely a slip.
        if found.south < found.north and not 0 <= found.west - found.east < 180:
            return found
    except ValueError:
        pass
    raise InputError(f"{value!r} is not a box. Write WEST,SOUTH,EAST,NORTH in degrees: -122.6,45.5,-122.5,45.6.")


def distance(value: float | str) -> float:
    """Metres."""
    found = re.fullmatch(rf"({_NUMBER}|\.\d+|\d+,\d\d?) ?(k?m|ft|mi|)", str(value).strip().lower())
    if not found or not (length := float(found[1].replace(",", ".")) * _METRES[found[2]]):
        raise InputError(f"{value!r} is not a distance. Write 100m, 1.5km, 300ft or 2mi.")
    return length
