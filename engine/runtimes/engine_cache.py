"""Compiled networks on disk. Each holds for one set of weights, device and libraries."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

Engine = TypeVar("Engine")


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "video-text-indexer")


def cached(
    folder: Path,
    key: Iterable[object],
    build: Callable[[], Engine],
    save: Callable[[Engine, Path], object],
    load: Callable[[Path], Engine],
    suffix: str = ".pt2",
) -> Engine:
    """An entry is named by its key and its content, so a stale or damaged one is never loaded, and is built anew."""
    name = sha256(repr(list(key)).encode()).hexdigest()[:24]

    def place(file: Path) -> Path:
        return folder / f"{name}-{sha256(file.read_bytes()).hexdigest()[:24]}{suffix}"

    for entry in folder.glob(f"{name}-*"):
        with suppress(Exception):
            if entry == place(entry):
                return load(entry)
        with suppress(OSError):
            entry.unlink()
    engine = build()
    with suppress(OSError):  # Without a writable cache it only starts more slowly.
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder) as scratch:
            save(engine, partial := Path(scratch, f"engine{suffix}"))
            partial.replace(place(partial))
    return engine
