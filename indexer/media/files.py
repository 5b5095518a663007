"""Finding the files that a user means, and telling whether they have changed."""

import hashlib
import os
import stat
from collections.abc import Iterator
from pathlib import Path

from indexer.errors import InputError

# In a folder, a file with one of these endings is reported if it cannot be read. Others are tried and passed over.
MEDIA_SUFFIXES = {
    ".3gp", ".asf", ".avi", ".avif", ".bmp", ".dav", ".dv", ".flv", ".gif", ".heic",
    ".heif", ".jpeg", ".jpg", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg",
    ".mts", ".mxf", ".ogv", ".png", ".tif", ".tiff", ".vob", ".webm", ".webp", ".wmv",
}  # fmt: skip


def walk(folder: Path, problems: list[OSError]) -> Iterator[Path]:
    """Every file below the folder, in order, without hidden ones."""
    for parent, folders, names in os.walk(folder, onerror=problems.append):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (
            path for name in sorted(names) if not name.startswith(".") and (path := Path(parent, name)).is_file()
        )


def stamp(path: Path) -> str:
    """Changes whenever the file may have, even if its time of modification is put back."""
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise InputError(f"{path}: not a regular file.")
    if not status.st_size:
        raise InputError(f"{path}: the file is empty.")
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
