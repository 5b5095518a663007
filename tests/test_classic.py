import json
import shutil
from itertools import combinations, pairwise

import numpy as np
import pytest
import torch
from footage import Caption, box_of, font, lies_on, picture
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import indexer
from engine.classic.breakpoints import Weights, best_breakpoints, terms_of
from engine.classic.network import Maxout
from engine.classic.responses import Responses
from engine.classic.spectral import convolve, spectrum
from engine.training.labelled import labelled_folder
from indexer import characters, classic
from indexer.textfiles import titles

HARBOR, MARKET = Caption("HARBOR", at=(30, 30)), Caption("Market", at=(60, 110))


@pytest.fixture
def sign(tmp_path):
    picture([HARBOR, MARKET], size=(260, 190)).save(tmp_path / "sign.png")
    return tmp_path / "sign.png"


def test_the_spectral_convolution_is_a_convolution():
    features, weight = torch.randn(2, 5, 13, 20), torch.randn(7, 5, 9, 9)
    ours = convolve(features.permute(3, 2, 0, 1).contiguous(), spectrum(weight, 20, 13), 9).permute(2, 3, 1, 0)
    assert torch.allclose(ours, torch.nn.functional.conv2d(features, weight), atol=1e-3)


def test_sliding_gives_what_each_normalised_patch_would():
    network, grey = Maxout().eval(), torch.rand(70, 90) * torch.linspace(20, 255, 90)
    (slid,) = network.slide(grey, ("plain",), (2, 2))
    assert torch.allclose(slid[20, 27], network(grey[None, 40:64, 54:78]).softmax(-1)[0], atol=1e-6)
    assert round(sum(map(torch.numel, [*network.parameters()][:6])) / 1e6, 1) == 2.6


@given(st.integers(0, 999), st.text("abl", min_size=1, max_size=3), st.integers(4, 9))
def test_breakpoints_are_the_best_of_all(seed, word, columns):
    dice, words = np.random.default_rng(seed), [word, word[::-1]]
    maps = (dice.dirichlet(np.full(classes, 0.2), columns).T.astype(np.float32) for classes in (37, 63, 3))
    terms = terms_of(words, Responses(*maps, {"ab": 1, "bl": 2}), Weights())
    for (unary, pairs), score, found in zip(zip(*terms, strict=True), *best_breakpoints(terms), strict=True):
        totals = {
            cuts: sum(unary[i, x] for i, x in enumerate(cuts))
            + sum(pairs[i, b - a - 1, b] for i, (a, b) in enumerate(pairwise(cuts)))
            for cuts in combinations(range(columns + 1), len(word) + 1)
        }
        assert score == pytest.approx(max(totals.values()), 1e-4) == totals[tuple(found)]


def test_maxout_spots_with_and_without_a_lexicon(sign, index):
    spotter = indexer.Spotter("maxout")
    words = spotter.spot(sign, ["harbor", "market", "marble", "arbour"], lexicon_only=True)
    assert [word.text.lower() for word in words] == ["harbor", "market"]
    assert lies_on(words[0].polygon, HARBOR) and lies_on(words[1].polygon, MARKET)
    index.ingest(sign, spotter=spotter)
    assert [hit.model for hit in index.search("harbor")] == ["maxout"]


@pytest.mark.parametrize("spotter", ["builtin", "swt"])
def test_mining_keeps_only_words_of_the_title(tmp_path, sign, spotter):
    if spotter == "swt" and not shutil.which("tesseract"):
        pytest.skip("needs Tesseract")
    (tmp_path / "titles.csv").write_text('My photos\n\nFile;Title\nsign.png;"Old harbor, at the marker"\ngone.jpg;x\n')
    assert classic.mine(tmp_path / "titles.csv", tmp_path / "mined", spotter) == 1
    assert [example.text for example in labelled_folder(tmp_path / "mined")] == ["HARBOR"]
    assert [example.text for example in labelled_folder(tmp_path / "mined" / "characters")] == list("HARBOR")
    with pytest.raises(indexer.InputError, match="not empty"):
        classic.mine(tmp_path / "titles.csv", tmp_path / "mined", spotter)


@pytest.mark.parametrize(
    "saved",
    [
        b'a.jpg,"Caf\xc3\xa9\nNord"\n',
        "\ufefftitle\tviews\tfile\r\nCafé Nord\t3\ta.jpg\r\n\r\n".encode("utf-16-le"),
        b'sep=;\r\nimage;TITLE\r\n;\r\n"a.jpg";"Caf\xe9 Nord"\r\n',
    ],
)
def test_titles_as_people_save_them(tmp_path, saved):
    (tmp_path / "titles.csv").write_bytes(saved)
    assert titles(tmp_path / "titles.csv") == {tmp_path / "a.jpg": "Café Nord"}


def test_annotation_boxes_each_character(tmp_path, sign):
    left, top, right, bottom = box_of(MARKET)
    word = {"text": "Market", "polygon": [[left, top], [right, top], [right, bottom], [left, bottom]]}
    (tmp_path / "labels.jsonl").write_text(json.dumps({"image": "sign.png", "words": [word]}))
    assert classic.annotate(tmp_path, tmp_path / "out") == 6
    boxes = json.loads((tmp_path / "out" / "labels.jsonl").read_text())["words"][0]["characters"]
    true = [MARKET.at[0] + font(MARKET.size).getlength("Market"[:n]) for n in range(6)]
    assert [box["polygon"][0][0] for box in boxes] == pytest.approx(true, abs=7)
    assert next(labelled_folder(tmp_path / "out")).path.samefile(sign)


def test_visualize(tmp_path, sign):
    classic.visualize("saliency", tmp_path / "saliency.png", sign)
    heat = np.asarray(Image.open(tmp_path / "saliency.png").convert("L"))
    assert heat[52:62, 50:180].mean() > 2 * heat[175:].mean()
    Image.open(sign).crop(box_of(HARBOR)).save(tmp_path / "word.png")
    classic.visualize("word", tmp_path / "fit.png", tmp_path / "word.png", "harbor")
    assert (np.asarray(Image.open(tmp_path / "fit.png")) == (0, 255, 0)).all((0, 2)).sum() == 7
    classic.visualize("classes", tmp_path / "classes.png")
    assert Image.open(tmp_path / "classes.png").size == (12 * 78, 3 * 78)


def test_characters_are_learnt_from_the_published_layout(tmp_path, cli):
    for number, character in ((2, "1"), (11, "A"), (25, "O")):
        (folder := tmp_path / "English" / "Fnt" / f"Sample{number:03}").mkdir(parents=True)
        for n in range(40):
            drawn = picture([Caption(character, at=(12 + n % 8, n % 5), size=40 + n // 4)], size=(64, 64))
            drawn.save(folder / f"img{number:03}-{n:05}.png")
    figures = characters.train(tmp_path / "English", tmp_path / "characters", ["svm", "a", "googlenet"], 0.06, 0.01)
    assert list(figures) == ["svm", "a", "googlenet", "ensemble"]
    assert figures["svm"].top_1 == 100
    for network in (tmp_path / "characters").glob("*.pt"):
        network.unlink()
    assert cli("characters", "classify", folder / "img025-00001.png").stdout.splitlines()[1].startswith("O ")
