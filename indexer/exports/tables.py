"""Formats with one record for each sighting."""

import csv
import json
from collections.abc import Iterable, Iterator
from dataclasses import fields

from indexer.records import Sighting
from indexer.text import printable

_encode = json.JSONEncoder(ensure_ascii=False).encode


def json_line(record: object) -> str:
    """Readable as it stands, unless it holds something that a terminal would act on or UTF-8 cannot carry."""
    line = _encode(record)
    return (line if line.isprintable() else json.dumps(record)) + "\n"


def json_lines(sightings: Iterable[Sighting]) -> Iterator[str]:
    return (json_line(sighting.to_json()) for sighting in sightings)


class _Echo:
    """Makes `csv.writer` return each row."""

    def write(self, row: str) -> str:
        return row


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    # A spreadsheet would run what starts like a formula.
    return "'" * value.lstrip().startswith(("=", "+", "-", "@")) + printable(value)


def csv_rows(sightings: Iterable[Sighting]) -> Iterator[str]:
    writer = csv.writer(_Echo())
    yield writer.writerow(each.name for each in fields(Sighting) if not each.metadata)
    for sighting in sightings:
        yield writer.writerow(map(_cell, sighting.to_json().values()))
