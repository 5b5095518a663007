"""The most that indexer takes. Each is above what people really bring, and more is refused at once."""

from indexer.errors import InputError

PICTURE_PIXELS = 210_000_000
LEXICON_ENTRIES = 2_000_000
TEXT_FILE_BYTES = 200_000_000
ENTRY_CHARACTERS = 200
QUERY_CHARACTERS = 500


def check_picture_size(width: int, height: int, name: str) -> None:
    if width * height > PICTURE_PIXELS:
        raise InputError(f"{name}: {width}×{height} is past the limit of {PICTURE_PIXELS // 10**6} megapixels.")
