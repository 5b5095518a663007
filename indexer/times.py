"""Times, dates and durations as people type them, and timecodes as they read them."""

import re
from datetime import date, datetime, timedelta

from indexer.errors import InputError

Seconds = float | str
Moment = date | datetime | str
_UNITS = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400, "w": 604800}


def seconds(value: Seconds) -> float:
    """`90`, `1:30`, `0:01:30.5`, `1m30s` or `30d`."""
    if not isinstance(value, str):
        return float(value)
    text = value.strip().lower()
    if re.fullmatch(r"(\d+:){0,2}\d+(\.\d*)?|\.\d+|(\d+:){1,2}\d+,\d+", text):
        return sum(float(part) * 60.0**place for place, part in enumerate(reversed(text.replace(",", ".").split(":"))))
    if re.fullmatch(r"(\d+(\.\d+)? ?(min|[smhdw]) ?)+", text):
        return sum(float(count) * _UNITS[unit] for count, unit in re.findall(r"([\d.]+) ?([a-z]+)", text))
    raise InputError(f"{value!r} is not a time. Write 90, 1:30, 1m30s or 30d.")


def offset(value: Seconds) -> float:
    """Like `seconds`, with a sign."""
    if not isinstance(value, str):
        return float(value)
    text = value.strip().replace("−", "-")
    if re.fullmatch(r"[+-]?\d+:\d\d", text):
        raise InputError(f"The offset {value!r} could be hours or minutes. Write it like -2h, 1m30s or -2:00:00.")
    return -seconds(text[1:]) if text.startswith("-") else seconds(text.removeprefix("+"))


def period(value: Moment) -> tuple[datetime, datetime]:
    """When a year, a month, a day or a moment begins and ends."""
    text = value.strip() if isinstance(value, str) else value.isoformat()
    try:
        if found := re.fullmatch(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?)?", text):
            year, month, day = (int(part) if part else None for part in found.groups())
            begins = datetime(year or 0, 1 if month is None else month, 1 if day is None else day)
            after = begins + timedelta(1 if day else 31 if month else 366)
            return begins, after if day else after.replace(day=1)
        begins = datetime.fromisoformat(text)
        return begins, begins + timedelta(1 if len(text) == 8 else 0, 1)
    except (ValueError, OverflowError):
        raise InputError(
            f"{value!r} is not a date with the year first. Write 2024-03-31, 2024-03 or 2024-03-31T18:00."
        ) from None


def timecode(time: float, decimals: int = 1, hours: bool = False) -> str:
    whole, fraction = divmod(round(time * 10**decimals), 10**decimals)
    minutes, second = divmod(whole, 60)
    lead = f"{minutes // 60:0{1 + hours}}:{minutes % 60:02}" if hours or minutes >= 60 else str(minutes)
    return f"{lead}:{second:02}" + (f".{fraction:0{decimals}}" if decimals else "")
