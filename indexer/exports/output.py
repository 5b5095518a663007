"""Writing an output file whole, and never over something that matters."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from indexer.errors import InputError
from store import ingests


@contextmanager
def safely(output: Path, index: Path, connection: sqlite3.Connection) -> Iterator[Path]:
    """A path to write to, which takes the output's place once all went well."""
    target = output.resolve()
    kept = [f"{index.resolve()}{suffix}" for suffix in ("", "-wal", "-shm", "-journal")]
    for path in kept + ([ingest.source for ingest in ingests.every(connection)] if target.exists() else []):
        with suppress(OSError):
            if path == str(target) or target.samefile(path):
                raise InputError(
                    f"{output} is {'the index' if path in kept else 'an indexed source'}: choose another name."
                )
    if target.is_dir() or not target.parent.is_dir():
        raise InputError(f"{output} {'is a folder' if target.is_dir() else 'is in a folder that does not exist'}.")
    if output.exists() and not output.is_file():  # A pipe or a device.
        yield output
        return
    partial = target.with_name(f".partial-{os.getpid()}{target.suffix}")
    try:
        yield partial
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
