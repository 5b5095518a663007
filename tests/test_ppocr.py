"""PP-OCR's own weights are not a dependency: these use the copies in the rapidocr wheel, where that is installed."""

from importlib.util import find_spec
from pathlib import Path

import pytest
from footage import Caption, lies_on, picture, spans

import indexer
from engine import teaching
from engine.training.labelled import labelled_folder
from engine.words import SURE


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


@pytest.mark.parametrize("sure", [SURE, 1])
def test_photos_are_labelled_by_the_pupil_or_its_teacher(tmp_path, monkeypatch, caplog, ppocr, sure):
    monkeypatch.setattr(teaching, "SURE", sure)
    (photos := tmp_path / "photos").mkdir()
    picture([caption := Caption("HARBOR")]).save(photos / "a.png")
    picture([]).save(photos / "blank.png")
    (photos / "cut.png").write_bytes((photos / "a.png").read_bytes()[:200])
    (photos / "notes.txt").write_text("not a photo")
    assert indexer.label(photos, tmp_path / "labelled", ppocr) == 1
    ((example, (word,)),) = [(example, example.labels) for example in labelled_folder(tmp_path / "labelled")]
    assert example.path == photos / "a.png" and word.text == "HARBOR" and lies_on(word.outline.tolist(), caption)
    assert "cut.png" in caplog.text and "notes.txt" not in caplog.text


def test_a_folder_without_a_model_says_what_it_needs(tmp_path):
    with pytest.raises(indexer.EngineError, match="one PP-OCR detector"):
        indexer.Spotter(tmp_path)
