"""Writing words and their lines. Callers hold a transaction."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from store.records import StoredWord, compact

Line = tuple[int, ...]  # Word ids, in reading order.
IN_LIST = "IN (SELECT value FROM json_each(?))"


def get_words(connection: sqlite3.Connection, ids: Iterable[int]) -> dict[int, StoredWord]:
    rows = connection.execute(f"SELECT * FROM words WHERE id {IN_LIST}", [compact(list(ids))])
    return {row["id"]: StoredWord.from_row(row) for row in rows}


def lines_ending_after(connection: sqlite3.Connection, ingest_id: int, time: float) -> dict[int, Line]:
    rows = connection.execute(
        "SELECT id, word_ids FROM lines WHERE ingest_id = ? AND end >= ? ORDER BY +id", [ingest_id, time]
    )
    return {line_id: tuple(json.loads(word_ids)) for line_id, word_ids in rows}


def put_words(connection: sqlite3.Connection, ingest_id: int, words: Sequence[StoredWord]) -> list[int]:
    """Add the words, or rewrite those that have an id. Returns every word's id."""
    if not words:
        return []
    free = connection.execute("SELECT coalesce(max(id), 0) + 1 FROM words").fetchone()[0]
    rows = [
        word.to_row() | {"id": word.id or free + number, "ingest_id": ingest_id} for number, word in enumerate(words)
    ]
    names = list(rows[0])
    connection.executemany(
        f"INSERT INTO words ({', '.join(names)}) VALUES ({', '.join('?' * len(names))})"
        f" ON CONFLICT (id) DO UPDATE SET {', '.join(f'{name} = excluded.{name}' for name in names if name != 'id')}",
        [tuple(row.values()) for row in rows],
    )
    doubtful = {(len(word.term), word.term) for word in words if word.doubtful}
    connection.executemany("INSERT OR IGNORE INTO doubtful_terms VALUES (?, ?)", doubtful)
    pictured = [(row["id"], word.snapshot) for row, word in zip(rows, words, strict=True) if word.snapshot]
    connection.executemany("REPLACE INTO snapshots VALUES (?, ?)", pictured)
    return [row["id"] for row in rows]


def put_lines(
    connection: sqlite3.Connection, ingest_id: int, lines: Iterable[Line], words: Mapping[int, StoredWord]
) -> None:
    """Add those of the lines that no other contains. Each word is given the longest-lasting of its lines."""
    free = connection.execute("SELECT coalesce(max(id), 0) + 1 FROM lines").fetchone()[0]
    rows, homes = [], []
    for line_id, line in enumerate(_fullest(lines), free):
        members = [words[word_id] for word_id in line]
        start = max(word.start for word in members)
        end = max(start, min(word.end for word in members))
        # Two spaces at the end give the last letters trigrams of their own.
        squash = "".join(word.term for word in members) + "  "
        rows.append((line_id, ingest_id, start, end, " ".join(word.text for word in members), squash, compact(line)))
        homes += [(end - start, line_id, word_id) for word_id in line]
    connection.executemany("INSERT INTO lines VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
    connection.execute("INSERT INTO trigrams (rowid, squash) SELECT id, squash FROM lines WHERE id >= ?", [free])
    longest = {word_id: line_id for _, line_id, word_id in sorted(homes)}
    connection.executemany("UPDATE words SET line_id = ?2 WHERE id = ?1", longest.items())


def _fullest(lines: Iterable[Line]) -> list[Line]:
    """Typing `a`, `a b`, `a b c` leaves one line."""
    distinct = [line for line in dict.fromkeys(lines) if line]
    holding: defaultdict[int, list[frozenset[int]]] = defaultdict(list)
    for members in map(frozenset, distinct):
        for word_id in members:
            holding[word_id].append(members)
    rarest = {line: min(line, key=lambda word_id: len(holding[word_id])) for line in distinct}
    return [line for line in distinct if not any(frozenset(line) < other for other in holding[rarest[line]])]


def delete_lines(connection: sqlite3.Connection, ids: Iterable[int]) -> None:
    listed = [compact(list(ids))]
    connection.execute(
        f"INSERT INTO trigrams (trigrams, rowid, squash) SELECT 'delete', id, squash FROM lines WHERE id {IN_LIST}",
        listed,
    )
    connection.execute(
        "UPDATE words SET line_id = NULL WHERE (id, line_id) IN (SELECT w.value, l.id"
        f" FROM lines l, json_each(l.word_ids) w WHERE l.id {IN_LIST})",
        listed,
    )
    connection.execute(f"DELETE FROM lines WHERE id {IN_LIST}", listed)


def delete_words(connection: sqlite3.Connection, ids: Iterable[int]) -> None:
    listed = [compact(list(ids))]
    connection.execute(f"DELETE FROM snapshots WHERE word_id {IN_LIST}", listed)
    connection.execute(f"DELETE FROM words WHERE id {IN_LIST}", listed)
