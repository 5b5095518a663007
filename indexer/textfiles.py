"""Word lists and tables of titles, as people save them."""

from __future__ import annotations

import csv
import io
import os
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from charset_normalizer import from_bytes

from indexer import limits
from indexer.errors import InputError

WordList = str | os.PathLike[str] | Iterable[str]
_HEADING = re.compile(r"(key ?|search )?(words?|terms?|phrases?)|lexicon|word ?list|sep=.", re.IGNORECASE)
_PICTURE = re.compile(r".+\.(jpe?g|png|gif|webp|hei[cf]|avif|tiff?|bmp)", re.IGNORECASE)


def read_text(path: Path) -> str:
    with path.open("rb") as file:
        raw = file.read(limits.TEXT_FILE_BYTES + 1)
    if len(raw) > limits.TEXT_FILE_BYTES:
        raise InputError(f"{path}: it is past the limit of {limits.TEXT_FILE_BYTES // 10**6} MB for a text file.")
    # The last two are what Windows and Excel write in Western Europe; any looser guess could misread letters silently.
    match = from_bytes(
        raw, cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"], threshold=10, preemptive_behaviour=False
    ).best()
    if match is None or re.search("[\0-\x08\x0e-\x19]", text := str(match)):
        raise InputError(f"{path}: not a text file. Save it as plain text or CSV, in UTF-8.")
    return text


def entries(words: WordList) -> list[str]:
    """The words and phrases of a list, or of a file that has one on each line."""
    name = "The word list"
    if isinstance(words, str | os.PathLike):
        name, words = os.fspath(words), _cells(read_text(Path(words)), Path(words))
    found = [entry for word in words if (entry := word.strip())]
    if len(found) > limits.LEXICON_ENTRIES:
        raise InputError(f"{name}: it is past the limit of {limits.LEXICON_ENTRIES:,} entries.")
    if max(map(len, found), default=0) > limits.ENTRY_CHARACTERS:
        raise InputError(f"{name}: an entry is longer than {limits.ENTRY_CHARACTERS} characters. Put one on each line.")
    if not any(character.isalnum() for entry in found for character in entry):
        raise InputError(f"{name}: it has no words.")
    return found


def titles(path: Path) -> dict[Path, str]:
    """A table with a picture's path and its title in each row. Among more columns, the title's is headed `title`."""
    found, column = {}, None
    for row in _rows(read_text(path), path)[0]:
        if not (names := [cell for cell in row if _PICTURE.fullmatch(cell)]):
            column = next((number for number, cell in enumerate(row) if cell.lower() == "title"), column)
        elif len(row) > 1:
            cells = row[column : column + 1] if column is not None else (cell for cell in row if cell != names[0])
            found[path.parent / names[0].replace("\\", "/")] = " ".join(" ".join(cells).split())
    if not found:
        raise InputError(f"{path}: no row has a picture's file name and a title, parted by a tab, comma or semicolon.")
    return found


def _rows(text: str, path: Path) -> tuple[list[list[str]], str | None]:
    """The rows that are not empty, and the separator if there is one."""
    lines = [line for line in text.replace("\x1a", "").splitlines() if line.strip() and not line.startswith("```")]
    plain = re.sub(r'"[^"]*"|(?<=\d),(?=\d{3}\b)', "", "\n".join(lines[:1500])).split("\n")
    plain = plain[-max(1, len(plain) * 2 // 3) :]  # A title may stand above the table.
    separator = next((mark for mark in "\t;," if plain and all(mark in line for line in plain)), None)
    if separator:
        try:
            rows = [
                [cell.strip() for cell in row]
                for row in csv.reader(io.StringIO("\n".join(lines)), delimiter=separator, skipinitialspace=True)
            ]
        except csv.Error as error:
            raise InputError(f"{path}: it cannot be read as a table ({error}).") from error
    else:
        rows = [
            [line.strip()[1:-1].replace('""', '"') if re.fullmatch(r'\s*".*"\s*', line) else line.strip()]
            for line in lines
        ]
    return [row for row in rows if any(row) and not row[0].lower().startswith("sep=")], separator


def _cells(text: str, path: Path) -> list[str]:
    """A plain list, one row of words, or a spreadsheet's column with or without a heading."""
    rows, separator = _rows(text, path)
    for number, row in enumerate(rows[: 5 if separator else 1]):
        # Alone in a plain list, `terms` may be a word to look for; beside other columns it can only be a heading.
        columns = [column for column, cell in enumerate(row) if _HEADING.fullmatch(cell)]
        if columns and (separator or path.suffix.lower() in (".csv", ".tsv")):
            return [later[columns[0]] for later in rows[number + 1 :] if len(later) > columns[0]]
    if separator and len(rows) == 1:
        return rows[0]
    filled = Counter(
        column for row in rows[len(rows) // 3 :] for column, cell in enumerate(row) if any(map(str.isalpha, cell))
    )
    if len(filled) > 1:
        raise InputError(f"{path}: it has several columns of text. Keep one, or head the one to use with `word`.")
    column = next(iter(filled), 0)
    return [row[column] for row in rows if len(row) > column]
