"""What routes share: the index, the source that a path names, and records as JSON."""

import json
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Path, Request
from fastapi.responses import JSONResponse

from indexer.index import Index
from indexer.records import Hit, Sighting
from indexer.text import natural
from store import database, ingests
from store.records import Ingest


class Json(JSONResponse):
    def render(self, content: Any) -> bytes:
        """In ASCII, since a file's name need not be valid Unicode."""
        return json.dumps(content, separators=(",", ":")).encode()


def _index(request: Request) -> Index:
    return request.app.state.index


TheIndex = Annotated[Index, Depends(_index)]


def _ingest(index: TheIndex, source_id: Annotated[int, Path(ge=0, lt=2**63)]) -> Ingest:
    with database.reading(index.path) as connection:
        ingest = ingests.get(connection, source_id)
    if ingest is None or ingest.state != "shown":
        raise HTTPException(404, "This source has been removed or indexed again. Search again to find it.")
    return ingest


TheSource = Annotated[Ingest, Depends(_ingest)]


def shown(word: Sighting) -> dict[str, Any]:
    """Its public fields, and what a page needs to draw it."""
    record = word.to_json() | {
        "id": word.id,
        "source_id": word.ingest_id,
        "picture_size": word.picture_size,
        "path": word.path,
        "panorama": word.panorama,
        "boxed": (word.start, word.end),
        "parts": ["", natural(word.text), ""],
    }
    if isinstance(word, Hit):
        record |= {"boxed": word.boxed, "parts": word.parts(), "views": list(map(shown, word.views))}
    return record
