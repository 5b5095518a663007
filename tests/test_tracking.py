from dataclasses import replace

import cv2
import numpy as np
import pytest
from footage import Caption, font, lies_on, panning, spans, write_clip
from PIL import Image, ImageDraw

import indexer
from engine.geometry import box
from engine.model import Reading
from engine.words import Spotting
from indexer.exports.subtitles import cues
from indexer.tracking.track import Track


@pytest.fixture
def tracked(tmp_path, seen):
    def run(captions, seconds, ingest=None, **clip):
        return seen(write_clip(tmp_path / "clip.mp4", captions, seconds, **clip), **ingest or {})

    return run


@pytest.mark.parametrize("every", [0.2, 0.5, 5])
@pytest.mark.parametrize("ground", [None, panning()], ids=["still", "moving"])
def test_spans_are_frame_exact(tracked, every, ground):
    captions = [Caption("HARBOR", 0.68, 2.12), Caption("MARKET", 2.12, 2.44), Caption("FINALE", 3.4)]
    assert spans(tracked(captions, 4, {"every": every}, ground=ground)) == [
        ("HARBOR", 0.68, 2.12),
        ("MARKET", 2.12, 2.44),
        ("FINALE", 3.4, 4),
    ]


def test_a_pause_between_words_in_one_place_belongs_to_neither(tracked):
    captions = [Caption("BRAVO", 0, 1.52), Caption("CHARLIE", 2, 3)]
    assert spans(tracked(captions, 3)) == [("BRAVO", 0, 1.52), ("CHARLIE", 2, 3)]


def test_a_brief_hiding_is_one_sighting_and_a_long_one_two(tracked):
    captions = [Caption("HARBOR", 1, 2.88), Caption("HARBOR", 3.12, 4), Caption("HARBOR", 5.2, 6)]
    assert spans(tracked(captions, 6)) == [("HARBOR", 1, 4), ("HARBOR", 5.2, 6)]


@pytest.mark.parametrize(("first", "second"), [("12", "13"), ("35", "36"), ("48", "49")])
def test_captions_that_differ_in_a_digit_stay_two(tracked, index, first, second):
    found = spans(tracked([Caption(f"GATE {first} OPEN", 0, 1.32), Caption(f"GATE {second} OPEN", 1.32)], 3))
    assert [span for span in found if span[0].isdigit()] == [(first, 0, 1.32), (second, 1.32, 3)]
    assert [(hit.start, hit.end) for hit in index.search(f"gate {second}")] == [(1.32, 3)]


def test_one_small_word_changing_in_1080p(tracked):
    words = ["harbor", "market", "engine", "window"]
    captions = [Caption(word, n, n + 1, (1500, 900), 14) for n, word in enumerate(words)]
    assert spans(tracked(captions, 4, size=(1920, 1080), rate=10)) == [
        (w.upper(), n, n + 1) for n, w in enumerate(words)
    ]


def test_a_ticker_word_is_one_sighting_whose_box_follows_it(tracked):
    (word,) = tracked([Caption("HARBOR", at=(640, 150), speed=-160)], 6)
    assert word.text == "HARBOR"
    assert word.start < 1.2 and word.end > 3.9
    assert lies_on(word.polygon_at(2.5), Caption("HARBOR", at=(240, 150)))


def test_noise_and_flicker_cost_no_reading(tmp_path, index, monkeypatch):
    dice, spotter, crops = np.random.default_rng(0), indexer.Spotter(), []
    read = spotter.model.read
    monkeypatch.setattr(spotter.model, "read", lambda batch: crops.extend(batch) or read(batch))

    def ground(time):
        return dice.normal(70 + 12 * np.sin(40 * time), 3, (360, 640, 1)).repeat(3, 2).astype(np.uint8)

    index.ingest(write_clip(tmp_path / "clip.mp4", [Caption("HARBOR")], 6, ground=ground), spotter=spotter)
    assert spans(index.sightings()) == [("HARBOR", 0, 6)]
    assert len(crops) <= 2


def test_exhaustive_finds_the_same(seen, harbor):
    assert (
        spans(seen(harbor))
        == spans(seen(harbor, exhaustive=True))
        == [("HARBOR", 1, 2), ("NORTH", 2.4, 3.6), ("MARKET", 2.4, 3.6)]
    )


def test_regions_keep_whole_picture_boxes(seen, harbor):
    (word,) = seen(harbor, regions=["0.1,0.3,0.6,0.35"])
    assert lies_on(word.polygon, Caption("HARBOR"))
    assert [word.text for word in seen(harbor, ignore_regions=[(0, 0.7, 1, 0.3)])] == ["HARBOR"]


def test_start_and_end(seen, harbor):
    assert spans(seen(harbor, start="0:01.6", end=2.2)) == [("HARBOR", 1.6, 2)]


@pytest.mark.parametrize(("start", "end", "speed"), [(1, 2.4, 90), (0.72, 2.04, -70), (0.48, 1.88, 150)])
def test_a_moving_word_has_exact_ends_too(tracked, start, end, speed):
    assert spans(tracked([Caption("HARBOR", start, end, (200, 150), speed=speed)], 3)) == [("HARBOR", start, end)]


def test_spaces_survive_small_compressed_text(tracked, index):
    captions = [Caption("Total product sales", size=14), Caption("8709 2221 6898", at=(120, 220), size=14)]
    tracked(captions, 1, options={"crf": "36"})
    assert [index.search(word)[0].match for word in ("sales", "2221")] == ["exact", "exact"]


def test_upright_digits_are_never_turned_over(tracked):
    captions = [Caption(text, at=(60 + 180 * n, 150)) for n, text in enumerate(["44", "1999", "906"])]
    assert spans(tracked(captions, 2, {"exhaustive": True}, ground=panning())) == [(c.text, 0, 2) for c in captions]


def test_a_clock_buries_nothing_and_can_be_ignored(tracked, index):
    clock = [Caption(f"12:{n // 60:02}:{n % 60:02}", n, n + 1, (500, 10), 24) for n in range(70)]
    captions = [*clock, Caption("GATE 12", 30, 32)]
    tracked(captions, 70, rate=4)
    assert [hit.line for hit in index.search("12")][:1] == ["GATE 12"] and len(index.search("12")) < 4
    assert [word.text for word in tracked(captions, 70, {"ignore_regions": ["0.7,0,0.3,0.2"]}, rate=4)] == [
        "GATE",
        "12",
    ]


def test_a_word_that_is_wiped_in_is_stored_whole(tracked):
    captions = [Caption("communica", 1, 1.32), Caption("communicate", 1.32)]
    assert [word.text for word in tracked(captions, 3)] == ["communicate"]


def test_two_languages_on_a_sign_are_two_words(tracked, index):
    words = tracked([Caption("EXIT/SORTIE"), Caption("docs/figures", at=(120, 250))], 1)
    assert [word.text for word in words] == ["EXIT/", "SORTIE", "docs/figures"]
    assert index.search("sortie")[0].parts() == ["EXIT/", "SORTIE", ""]


@pytest.mark.parametrize("text", ["How to make a good map", "We think I saw a 5 on it"])
def test_one_letter_words_of_a_line_are_kept(tmp_path, seen, text):
    clip = write_clip(tmp_path / "a.mp4", [Caption(text, at=(40, 150), size=30)], 1)
    assert len(seen(clip)) == len(text.split())


def test_a_row_of_marks_alone_is_no_subtitle(tmp_path, seen):
    [word] = seen(write_clip(tmp_path / "a.mp4", [Caption("HARBOR")], 1))
    mark = replace(word, text="?", polygon=[[x, y - 80] for x, y in word.polygon], end=2)
    assert [cue.lines for cue in cues([mark, word])] == [("HARBOR",)]


def test_a_title_keeps_its_span_across_a_cut_to_a_ground_as_strong_as_its_letters(tracked):
    specks = np.random.default_rng(0).integers(2, size=(72, 128, 1), dtype=np.uint8).repeat(3, 2) * 255
    calm, busy = panning(), cv2.resize(specks, (640, 360), interpolation=cv2.INTER_CUBIC)

    def ground(time):
        return calm(time) if time < 2.03 else np.roll(busy, round(60 * time), 1)

    assert spans(tracked([Caption("HARBOR", 1, 2.2, size=30)], 3, ground=ground)) == [("HARBOR", 1, 2.2)]


def test_tiny_crowded_words_at_rest_get_a_closer_look(tracked):
    words = ["Library", "Window", "Export", "Search", "Volume", "Options", "Harbor", "Market", "Share", "Upload"]
    words += ["Camera", "Folder", "Garden", "Station", "Bridge", "Ticket", "Winter", "Museum"]
    captions = [Caption(word, at=(60 + 150 * (n % 3), 100 + 9 * (n // 3)), size=7) for n, word in enumerate(words)]
    assert len({sighting.text for sighting in tracked(captions, 1)} & set(words)) >= 14  # One look finds about ten.


def test_small_faint_text_is_found_on_a_slide_that_ends_a_motion(tracked):
    moving = panning((1280, 720))
    slide = Image.fromarray(moving(9))
    ImageDraw.Draw(slide).rectangle((300, 200, 900, 500), (200, 200, 200))
    ImageDraw.Draw(slide).text((600, 350), "Harbor", (155, 155, 155), font(11))
    found = tracked([], 2.4, size=(1280, 720), ground=lambda time: moving(5 * time) if time < 0.99 else np.array(slide))
    assert spans(found) == [("HARBOR", 1, 2.4)]


@pytest.mark.parametrize(
    ("longer", "length", "confidence", "kept"),
    [
        ("lstereos", 100, 0.97, ["lstereos", "stereos"]),
        ("lstereos", 112, 0.9, ["stereos", "lstereos"]),
        ("stereoscope", 150, 0.9, ["stereoscope"]),
    ],
)
def test_a_reading_gives_way_only_to_a_word_that_has_grown(longer, length, confidence, kept):
    def track(text, length, confidence):
        word = Spotting(box(0, 0, length, 25), Reading(text, None), 0.9, confidence)
        return Track(word, None, 0, 1, 0, views={word: 0}, path=[(0, word.quad)])

    (first := track("stereos", 100, 0.95)).absorb(track(longer, length, confidence))
    assert [view.reading.text for view in first.views] == kept


def test_a_word_first_seen_in_haste_ends_when_it_leaves_a_blank_ground(tracked):
    moving = panning((1280, 720))

    def ground(time):
        return np.vstack([moving(5 * time)[:560], np.zeros((160, 1280, 3), np.uint8)])

    found = tracked([Caption("HARBOR", 1, 1.4, (500, 620))], 3.5, size=(1280, 720), ground=ground)
    assert spans(found) == [("HARBOR", 1, 1.4)]


def test_a_title_that_the_detector_loses_at_a_cut_is_read_in_its_place(tracked, spotter, monkeypatch):
    def ground(time):
        return np.full((360, 640, 3), 60 if time < 2 else 230, np.uint8)

    def detect_in_the_dark(picture, care, detect=spotter.model.detect):
        return detect(picture, care) if picture.mean() < 128 else []

    monkeypatch.setattr(spotter.model, "detect", detect_in_the_dark)
    assert spans(tracked([Caption("HARBOR", 1, 3.2)], 4, ground=ground)) == [("HARBOR", 1, 3.2)]
