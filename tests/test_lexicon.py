import numpy as np
import pytest
from footage import Caption, lies_on, picture

import indexer
from engine.lexicon import Lexicon
from indexer.textfiles import entries

CLEAN = ["harbor", "New York", "Zürich"]


@pytest.mark.parametrize(
    "content",
    [
        "\ufeffharbor\r\n\r\n  New York \r\nZürich".encode(),
        "harbor\rNew York\rZürich\r".encode("utf-16"),
        "harbor\nNew York\nZürich\n".encode("cp1252"),
        '"harbor"\n"New York"\n"Zürich"\n'.encode(),
        "Word\nharbor\nNew York\nZürich\n".encode(),
        "harbor;;\nNew York;;\n;;\nZürich;;\n".encode(),
        "My list\n\nid,word,note\n1,harbor,a\n2,New York,b\n3,Zürich,c\n".encode(),
        "harbor\t3\nNew York\t1\nZürich\t2\n".encode(),
        "harbor, New York, Zürich".encode(),
    ],
)
def test_lists_as_people_save_them(tmp_path, content):
    (path := tmp_path / "words.csv").write_bytes(content)
    assert entries(path) == CLEAN


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no words"),
        (b"\n ,\n", "no words"),
        (b"PK\3\4\0\0\x08", "not a text file"),
        (b"ab,cd\nef,gh\n", "several columns"),
    ],
)
def test_unusable_lists_name_the_cause(tmp_path, content, cause):
    (path := tmp_path / "words.txt").write_bytes(content)
    with pytest.raises(indexer.InputError, match=cause):
        entries(path)


@pytest.mark.parametrize(("read", "shown"), [("HARB0R,", "HARBOR,"), ("Harb0r", "Harbor"), ("(harhor)", "(harbor)")])
def test_a_listed_word_keeps_the_screens_case(read, shown):
    assert Lexicon(["hArBoR"]).as_shown("harbor", read) == shown


def test_the_lexicon_guides_but_never_forces(spotter):
    image = np.asarray(picture([Caption("Harbor"), Caption("MARKET", at=(120, 260))]))
    guided = spotter.spot(image, lexicon=["HARBOR", "marker"])
    assert [(word.text, word.listed) for word in guided] == [("Harbor", True), ("MARKET", False)]
    assert [word.text for word in spotter.spot(image, ["old harbor", "marker"], lexicon_only=True)] == ["Harbor"]


def test_a_doubtful_word_takes_the_listed_reading(spotter):
    market, marker = (np.asarray(picture([Caption(text)]), float) for text in ("MARKET", "MARKER"))
    blends = [(market * share + marker * (1 - share)).astype(np.uint8) for share in np.linspace(0.3, 0.8, 26)]
    words = [word for image in blends for word in spotter.spot(image, ["marker"], min_confidence=0.2)]
    assert ("MARKER", "MARKET") in {(word.text, word.read_as) for word in words}


@pytest.mark.parametrize(
    ("shown", "words"), [("ROCKYMOUNTS", ["ROCKY", "MOUNTS"]), ("RockyMounts", ["Rocky", "Mounts"]), ("SUNFLOWER", [])]
)
def test_listed_words_that_run_together_are_parted_unless_they_make_a_word(spotter, shown, words):
    image, listed = np.asarray(picture([caption := Caption(shown)])), ["rocky", "mounts", "sun", "flower"]
    found = spotter.spot(image, listed, lexicon_only=True)
    assert [word.text for word in found] == words
    assert not found or lies_on(found[0].polygon, caption._replace(text=words[0]))
    assert [word.text for word in spotter.spot(image, listed)] == [shown]
    assert spotter.read(image[145:205, 110:480], listed, lexicon_only=True).text.lower() in listed


def test_read_answers_with_a_listed_word(spotter):
    crop = np.asarray(picture([Caption("HARBOR", at=(8, 0))], size=(190, 56)))
    assert spotter.read(crop).text == "HARBOR"
    assert spotter.read(crop, ["ferry", "harbour"], lexicon_only=True).text == "HARBOUR"


def test_words_outside_the_alphabet_get_a_warning(spotter, caplog):
    spotter.lexicon(["harbor", "港口"])
    assert "港口" in caplog.text
