"""Sightings as files that other programs read. Each format turns a stream of sightings into a stream of text."""

from collections.abc import Callable, Iterable, Iterator

from indexer.exports import geojson, subtitles, tables
from indexer.records import Sighting

FORMATS: dict[str, Callable[[Iterable[Sighting]], Iterator[str]]] = {
    "jsonl": tables.json_lines,
    "csv": tables.csv_rows,
    "geojson": geojson.features,
    "srt": subtitles.srt,
    "vtt": subtitles.vtt,
    "txt": subtitles.transcript,
}
TIMED = ("srt", "vtt")  # These describe one source.
