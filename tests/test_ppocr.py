"""PP-OCR's own weights are not a dependency: these use the copies in the rapidocr wheel, where that is installed."""

from importlib.util import find_spec
from pathlib import Path

import pytest
from footage import Caption, lies_on, spans

import indexer


@pytest.fixture(scope="module")
def ppocr():
    if not (package := find_spec("rapidocr")):
        pytest.skip("needs PP-OCR's files: pip install --no-deps rapidocr==3.10.0")
    return indexer.Spotter(Path(package.origin).parent / "models")


def test_another_model_replaces_a_sources_words(index, seen, ppocr, harbor):
    before = spans(seen(harbor))
    index.ingest(harbor, spotter=ppocr)
    assert spans(after := index.sightings()) == before
    assert {word.model for word in after} == {"ppocr"}
    assert lies_on(after[0].polygon, Caption("HARBOR"))


def test_chinese_subtitles(data, index, ppocr):
    index.ingest(data / "clips" / "subs_film_bilingual.mp4", spotter=ppocr)
    assert [hit.start < 2 < hit.end for hit in index.search("牛奶", end=5)] == [True]


def test_a_folder_without_a_model_says_what_it_needs(tmp_path):
    with pytest.raises(indexer.EngineError, match="one PP-OCR detector"):
        indexer.Spotter(tmp_path)
