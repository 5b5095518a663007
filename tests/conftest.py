import os
import subprocess
import sys
from pathlib import Path

import pytest
from footage import Caption, write_clip
from hypothesis import settings

import indexer

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")
CLI = [sys.executable, str(Path(__file__).parents[1] / "cli.py")]


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def spotter():
    return indexer.Spotter(device="cpu")


@pytest.fixture
def index(tmp_path):
    return indexer.Index(tmp_path / "index.db")


@pytest.fixture
def seen(index, spotter):
    """Ingest a source and return its sightings."""

    def ingest(source, **options):
        index.ingest(source, spotter=spotter, **options)
        return index.sightings(source=source)

    return ingest


@pytest.fixture
def cli(tmp_path):
    def run(*arguments, **options):
        return subprocess.run([*CLI, *map(str, arguments)], cwd=tmp_path, capture_output=True, text=True, **options)

    return run


@pytest.fixture(scope="session")
def harbor(tmp_path_factory):
    captions = [Caption("HARBOR", 1, 2), Caption("NORTH MARKET", 2.4, 3.6, (120, 280))]
    return write_clip(tmp_path_factory.mktemp("clips") / "harbor.mp4", captions, 4)


@pytest.fixture(scope="session")
def long_clip(tmp_path_factory):
    """Four segments, with words across their cuts."""
    captions = [
        Caption("FERRY", 10, 12),
        Caption("HARBOR", 55, 125),
        Caption("MARKET", 118, 124, (120, 260)),
        Caption("FINALE", 135),
    ]
    return write_clip(tmp_path_factory.mktemp("clips") / "long.mp4", captions, 140, rate=5)


@pytest.fixture(scope="session")
def data():
    if "INDEXER_DATA" not in os.environ:
        pytest.skip("needs the public data in INDEXER_DATA")
    return Path(os.environ["INDEXER_DATA"])
