"""Routes that show a source's own pictures. A file is only ever reached through its row in the index."""

import math
import tempfile
import threading
from functools import lru_cache
from pathlib import Path
from typing import Annotated

import numpy as np
from fastapi import APIRouter, HTTPException, Query
from fastapi.responses import FileResponse, Response

from engine.crops import resize
from engine.geometry import Picture, Quad
from indexer.media import files, moments, stills, video
from indexer.media.clips import write_clip
from indexer.upkeep import as_indexed
from indexer.web.replies import Json, TheIndex, TheSource
from indexer.workers import cores
from store import database, listing
from store.records import Ingest

router = APIRouter()
LARGEST_SIDE = 2560
PIECE_SECONDS, PIECE_SIDE = 6, 1280
Time = Annotated[float, Query(ge=0, lt=1e10, description="Seconds from the first frame.")]
Outline = Annotated[str, Query(pattern=r"^(-?\d{1,6}(\.\d+)?,){7}-?\d{1,6}(\.\d+)?$", description="Four x,y points.")]
# With more at once than there are cores, the first picture would take as long as the last.
_decoding = threading.Semaphore(cores())


@lru_cache(maxsize=4096)
def _checked(ingest: Ingest, stamp: str | None) -> Path:
    return as_indexed(ingest)


def _file(ingest: Ingest) -> Path:
    """A file that has been replaced is not the one that the index names, and may not be meant for showing."""
    if ingest.kind == "stream":
        raise HTTPException(404, "A stream is not recorded: it has only a snapshot of each word.")
    return _checked(ingest, files.stamp(path) if (path := Path(ingest.source)).is_file() else None)


def _fitted(size: tuple[int, int], side: int) -> tuple[int, int]:
    width, height = (max(1, round(length * min(1, side / max(size)))) for length in size)
    return width, height


def _quad(outline: str) -> Quad:
    return np.array(outline.split(","), np.float32).reshape(4, 2)


def _jpeg(content: bytes) -> Response:
    return Response(content, media_type="image/jpeg")


@lru_cache(maxsize=1)
def _picture(ingest: Ingest, time: float) -> Picture:
    return moments.picture_at(Path(ingest.source), time)


@lru_cache(maxsize=2000)
def _thumbnail(ingest: Ingest, time: float, outline: str) -> bytes:
    with _decoding:
        picture, quad = _picture(ingest, time), _quad(outline)
        return stills.snapshot(*(stills.facing(picture, quad) if ingest.panorama else (picture, quad)))


@router.get("/thumbnail", response_class=Response)
def thumbnail(
    index: TheIndex, ingest: TheSource, time: Time, polygon: Outline, word: Annotated[int, Query(ge=0, lt=2**63)] = 0
) -> Response:
    """A small JPEG around a box. For a stream it is the snapshot of the word with this id."""
    if ingest.kind == "stream":
        with database.reading(index.path) as connection:
            if snapshot := listing.snapshot(connection, word):
                return _jpeg(snapshot)
    _file(ingest)
    return _jpeg(_thumbnail(ingest, time, polygon))


@router.get("/picture", response_class=Response)
def picture(ingest: TheSource, time: Time = 0, side: Annotated[int, Query(ge=16)] = LARGEST_SIDE) -> Response:
    """The photo, or the frame at a time, as an upright JPEG."""
    _file(ingest)
    with _decoding:
        whole = _picture(ingest, time)
        return _jpeg(stills.encode(resize(whole, *_fitted((whole.shape[1], len(whole)), min(side, LARGEST_SIDE)))))


@router.get("/view", response_class=Response)
def view(
    ingest: TheSource, polygon: Outline, time: Time = 0, turn: Annotated[float, Query(ge=-360, le=360)] = 0
) -> Response:
    """A perspective view into a panorama, centred on a box or `turn` degrees to its right, with the box drawn."""
    _file(ingest)
    with _decoding:
        seen, quad = stills.facing(_picture(ingest, time), _quad(polygon), turn)
        return _jpeg(stills.encode(stills.with_box(seen, quad) if math.cos(math.radians(turn)) > 0.3 else seen))


def _media_type(path: Path) -> str | None:
    with video.open_video(path) as (container, stream):
        if stream.codec_context.name == "png":  # A copy of its pages, not the file itself.
            return None
        return {"mov": "video/mp4", "matroska": "video/webm"}.get(container.format.name.partition(",")[0])


@router.get("/playback")
def playback(ingest: TheSource) -> Json:
    """Whether a browser might play the file itself, and its first frame's time on the browser's clock."""
    path = _file(ingest)
    origin = moments.origin(path)
    # Browsers disagree on the clock of a file that starts late.
    return Json({"direct": bool(_media_type(path)) and 0 <= origin < 0.2, "origin": origin, "piece": PIECE_SECONDS})


@router.get("/media", response_class=FileResponse)
def media(ingest: TheSource) -> FileResponse:
    """The video file itself."""
    if ingest.kind == "photo" or not (kind := _media_type(path := _file(ingest))):
        raise HTTPException(404, "Browsers cannot play this source. Ask for its pieces or its pictures.")
    return FileResponse(path, media_type=kind)


@lru_cache(maxsize=4)
def _piece(ingest: Ingest, start: float) -> bytes:
    with _decoding, tempfile.TemporaryDirectory() as folder:
        size = _picture(ingest, start).shape[1::-1]
        output = Path(folder, "piece.mp4")
        write_clip(Path(ingest.source), start, start + PIECE_SECONDS, _fitted(size, PIECE_SIDE), output, "ultrafast")
        return output.read_bytes()


@router.get("/piece", response_class=Response)
def piece(ingest: TheSource, time: Time) -> Response:
    """A few seconds from this time on, as an MP4 that any browser plays."""
    _file(ingest)
    return Response(_piece(ingest, time), media_type="video/mp4")
