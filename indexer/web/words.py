"""Routes that answer from the index alone."""

import time
from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field

from indexer.exports.subtitles import new_lines
from indexer.records import MIN_CONFIDENCE
from indexer.sightings import sighting_of
from indexer.upkeep import source_of
from indexer.web.replies import Json, TheIndex, TheSource, shown
from store import database, ingests, listing
from store.records import Ingest

router = APIRouter(default_response_class=Json)
SOURCES_A_PAGE = 40
LATEST_WORDS = 12
SILENT_SECONDS = 20  # An unfinished stream that has stored nothing for longer is not live.
TRANSCRIPT_SECONDS = 300
TRACK_POINTS = 2000


class Search(BaseModel):
    """As the options of `indexer search`."""

    q: str = ""
    limit: int = Field(20, ge=1, le=2000)
    exact: bool = False
    all: bool = False
    source: list[str] | None = None
    start: str | None = None
    end: str | None = None
    since: str | None = None
    until: str | None = None
    min_confidence: float | None = None
    near: str | None = None
    within: str | None = None
    bbox: str | None = None
    source_id: int | None = Field(None, ge=0, lt=2**63)


@router.get("/search")
def search(index: TheIndex, asked: Annotated[Search, Query()]) -> Json:
    """Hits, best first, and whether there are more. `parts` is the line before the match, the match, and the rest."""
    filters = asked.model_dump(exclude={"q", "limit", "exact", "all"}, exclude_none=True)
    hits = index.search(asked.q, asked.limit, asked.exact, all_words=asked.all, **filters)
    return Json({"hits": list(map(shown, hits)), "more": hits.more})


@router.get("/settings")
def settings(request: Request, index: TheIndex) -> Json:
    """The index's name, and the map's tile server if there is one."""
    return Json({"index": index.path.name, "tiles": request.app.state.tiles})


def _is_live(ingest: Ingest) -> bool:
    recent = (ingest.recorded_at or 0) + ingest.duration > time.time() - SILENT_SECONDS
    return ingest.kind == "stream" and not ingest.finished and recent


@router.get("/sources")
def sources(index: TheIndex, page: Annotated[int, Query(ge=0, lt=10**9)] = 0) -> Json:
    """Streams that are running, then the most recently indexed. A stream comes with its latest words."""
    with database.reading(index.path) as connection:
        found = ingests.page(connection, page * SOURCES_A_PAGE, SOURCES_A_PAGE + 1)
        records = []
        for ingest in found[:SOURCES_A_PAGE]:
            source = source_of(connection, ingest)
            latest = listing.latest(connection, source.id, MIN_CONFIDENCE, LATEST_WORDS * (ingest.kind == "stream"))
            words = [shown(sighting_of(row)) for row in latest]
            records.append(vars(source) | {"track": source.track[:1], "live": _is_live(ingest), "latest": words})
    return Json({"sources": records, "more": len(found) > SOURCES_A_PAGE})


@router.get("/sources/{source_id}")
def source(index: TheIndex, ingest: TheSource) -> Json:
    """One source. A long track is thinned."""
    with database.reading(index.path) as connection:
        found = source_of(connection, ingest)
    return Json(vars(found) | {"track": found.track[:: 1 + len(found.track) // TRACK_POINTS], "live": _is_live(ingest)})


@router.get("/sources/{source_id}/transcript")
def transcript(index: TheIndex, ingest: TheSource, time: Annotated[float, Query(ge=0, lt=1e10)] = 0) -> Json:
    """Each line when it appears, in the five minutes that hold this time."""
    start = time // TRANSCRIPT_SECONDS * TRANSCRIPT_SECONDS
    end = start + TRANSCRIPT_SECONDS
    words = index.iter_sightings(source_id=ingest.id, start=start, end=end)
    lines = [{"time": max(start, moment), "text": text} for moment, text in new_lines(words)]
    return Json({"start": start, "end": end, "lines": lines})


@router.get("/sources/{source_id}/words")
def words(index: TheIndex, ingest: TheSource, time: Annotated[float, Query(ge=0, lt=1e10)] = 0) -> Json:
    """The words that show at a time."""
    found = index.iter_sightings(source_id=ingest.id, start=time, end=time + 1e-3)
    return Json(list(map(shown, found)))
