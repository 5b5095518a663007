"""The application: its routes, its files and its errors."""

from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from xstatic.pkg import leaflet

from indexer.errors import USER_ERRORS, describe
from indexer.index import Index
from indexer.web import footage, words
from indexer.web.guard import Guard, tile_origin
from indexer.web.replies import Json


def _explain(request: Request, error: Exception) -> Json:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return Json({"detail": f"{first['loc'][-1]}: {first['msg']}."}, 400)
    return Json({"detail": describe(error)}, 400)


def create_app(index: Index, token: str | None = None, tiles: str | None = None) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from the internet.
    app = FastAPI(title="indexer", version=version("video-text-indexer"), docs_url=None, redoc_url=None)
    app.state.index, app.state.tiles = index, tiles
    app.include_router(words.router, prefix="/api")
    app.include_router(footage.router, prefix="/api/sources/{source_id}")
    app.mount("/leaflet", StaticFiles(directory=leaflet.BASE_DIR))
    app.mount("/", StaticFiles(directory=Path(__file__).parent / "static", html=True))
    for kind in (*USER_ERRORS, RequestValidationError):
        app.add_exception_handler(kind, _explain)
    app.add_middleware(Guard, token=token, tiles=tile_origin(tiles) if tiles else "")
    return app
