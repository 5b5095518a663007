import json
import struct
from datetime import UTC, datetime

import av
import numpy as np
import pytest
from footage import Caption, geotag, lies_on, panning, picture, round_picture, spans, write_clip
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

import indexer
from indexer.media.panorama import wraps_around
from indexer.places import gopro, typed
from store.earth import Bounds, Position, metres

HERE = (45.517, -122.573)
METRE = 1 / 111_195  # In degrees of latitude.
STOP = Caption("STOP", at=(270, 150))
NOON = datetime(2024, 3, 31, 12, tzinfo=UTC)


def photo(path, position, heading=None, caption=STOP):
    picture([caption]).save(path, exif=geotag(position, heading))
    return path


def gpx(path, points):
    """Seconds after noon, and positions."""
    rows = (
        f'<trkpt lat="{lat}" lon="{lon}">'
        f"<time>{datetime.fromtimestamp(NOON.timestamp() + t, UTC):%FT%TZ}</time></trkpt>"
        for t, lat, lon in points
    )
    head = '<?xml version="1.0" encoding="UTF-8"?>\n<gpx xmlns="http://www.topografix.com/GPX/1/1">'
    path.write_text(f"{head}<trk><trkseg>{''.join(rows)}</trkseg></trk></gpx>")
    return path


def drive(path, **tags):
    captions = [Caption("FERRY", 1, 1.4, (260, 150)), Caption("MARKET", 6, 6.4, (240, 150))]
    return write_clip(path, captions, 8, rate=5, setup=lambda clip, _: clip.metadata.update(tags))


@pytest.fixture
def northwards(tmp_path):
    return gpx(tmp_path / "track.gpx", [(t, HERE[0] + 20 * t * METRE, HERE[1]) for t in range(0, 100, 5)])


def test_a_sign_is_found_by_place(tmp_path, index, seen, cli):
    seen(photo(tmp_path / "here.jpg", (HERE[0] + 30 * METRE, HERE[1]), 270))
    seen(photo(tmp_path / "far.jpg", (HERE[0] + 1000 * METRE, HERE[1])))
    picture([STOP]).save(tmp_path / "nowhere.jpg")
    seen(tmp_path / "nowhere.jpg")
    (hit,) = index.search("stop", near=HERE, within="100m")
    assert (hit.source, hit.distance, hit.bearing) == (
        str(tmp_path / "here.jpg"),
        pytest.approx(30, abs=0.5),
        pytest.approx(270, abs=2),
    )
    assert [round(hit.distance, -1) for hit in index.search("stop", near=HERE, within="2km")] == [30, 1000]
    assert [hit.source for hit in index.search("stop", bbox="-122.6,45.52,-122.5,45.6")] == [str(tmp_path / "far.jpg")]
    assert "30 m away" in cli("search", "stop", "--near", "45.517,-122.573").stdout
    exported = cli("export", "--format", "geojson")
    assert [f["geometry"]["coordinates"][0] for f in json.loads(exported.stdout)["features"]] == [HERE[1]] * 2
    assert "no position: 1" in exported.stderr
    index.remove(tmp_path / "here.jpg")
    assert index.search("stop", near=HERE) == index.check() == []


def test_one_sign_in_several_pictures_is_one_hit(tmp_path, index, seen):
    for name, north, heading in [("a", 0, 0), ("b", 10, 0), ("behind", -20, 180), ("next", 200, 0)]:
        photo(tmp_path / f"{name}.jpg", (HERE[0] + north * METRE, HERE[1]), heading)
    seen(tmp_path)
    assert [len(hit.views) for hit in index.search("stop", near=HERE, within=500)] == [1, 0, 0]
    assert len(index.search("stop")) == 4


def test_a_search_across_the_date_line(tmp_path, index, seen):
    seen(photo(tmp_path / "fiji.jpg", (-16.8, -179.9999)))
    assert index.search("stop", near="16.8S 179.9999E", within=100)
    assert index.search("stop", bbox=(179, -17, -179, -16))


def test_no_fix_is_no_place(tmp_path, seen, index, caplog):
    (word,) = seen(photo(tmp_path / "a.jpg", (0, 0)))
    assert word.latitude is None and "0,0" in caplog.text
    with pytest.raises(indexer.InputError, match="No source in the index has a position"):
        index.search("stop", near=HERE)


@pytest.mark.parametrize("tag", ["+45.5170-122.5730/", "+4531.02-12234.38+070.3/"])
def test_a_location_tag(tmp_path, seen, tag):
    words = seen(drive(tmp_path / "a.mkv", location=tag))
    assert [(word.latitude, word.longitude, word.bearing) for word in words] == [(*HERE, None)] * 2


def test_each_word_gets_the_place_of_its_moment(tmp_path, index, seen, spotter, northwards, caplog):
    clip = drive(tmp_path / "a.mp4", creation_time="2024-03-31T14:00:10Z")
    assert [word.latitude for word in seen(clip, gpx=northwards)] == [None, None]
    assert "14:00:10 UTC, when the track" in caplog.text
    assert index.ingest(clip, spotter=spotter, gpx=northwards, gpx_offset="-2h")[0].outcome == "placed"
    for words in (index.sightings(), seen(clip, force=True)):
        assert [(w.latitude - HERE[0]) / METRE - 20 * w.at for w in words] == pytest.approx([200, 200], abs=0.1)
        assert all(min(word.bearing, 360 - word.bearing) < 3 for word in words)
    assert not index.search("ferry", near=(HERE[0] + 320 * METRE, HERE[1]), within=50)
    assert index.search("market", near=(HERE[0] + 320 * METRE, HERE[1]), within=50)


def test_a_clock_without_a_zone_is_not_guessed(tmp_path, seen, northwards, caplog):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2024:03:31 12:00:10"
    picture([STOP]).save(path := tmp_path / "a.jpg", exif=exif)
    assert seen(path, gpx=northwards)[0].latitude is None and "no time zone" in caplog.text
    assert seen(path, gpx=northwards, gpx_offset=0)[0].latitude == pytest.approx(HERE[0] + 200 * METRE)


def test_a_gap_in_a_track_places_nothing(tmp_path, seen):
    track = gpx(tmp_path / "a.gpx", [(0, *HERE), (2, *HERE), (3, 0, 0), (600, 46, -122)])
    assert [word.latitude for word in seen(drive(tmp_path / "a.mp4"), gpx=track, gpx_offset=0)] == [HERE[0], None]


def test_words_across_cuts_are_placed(seen, long_clip, tmp_path):
    track = gpx(tmp_path / "a.gpx", [(t, HERE[0] + t * METRE, HERE[1]) for t in range(0, 200, 10)])
    words = seen(long_clip, gpx=track, gpx_offset=0)
    assert [(word.latitude - HERE[0]) / METRE for word in words] == pytest.approx([w.at for w in words], abs=0.1)


def test_gopro_samples_without_a_fix_are_left_out():
    def entry(key, content):
        return struct.pack(">4sBBH", key, 0, 1, len(content)) + content + bytes(-len(content) % 4)

    def position(dimensions):
        sample = struct.pack(">7i2H", 455170000, -1225730000, 0, 0, 0, 0, 0, 150, dimensions)
        packet = entry(b"DEVC", entry(b"STRM", entry(b"SCAL", struct.pack(">i", 10**7)) + entry(b"GPS9", sample)))
        return gopro._first_position(next(gopro._streams(packet)), b"GPS9")

    assert (position(3), position(0)) == (HERE, None)


def test_real_places(data, seen, index):
    seen(data / "formats" / "gps_stop_sign.jpg")
    seen(data / "formats" / "gopro_gps.mp4")
    assert index.search("stop", near=HERE, within="100m")
    assert not index.search("stop", near=(HERE[0] + 1000 * METRE, HERE[1]), within="100m")
    assert index.sources()[0].track[0] == pytest.approx((0, 33.12684, -117.32740), abs=1e-5)


@pytest.mark.parametrize(
    "text",
    [
        "45.517,-122.573",
        " (45.517, −122.573) ",
        "45.517 -122.573",
        "45,517; -122,573",
        "45,517 -122,573",
        "45.517N 122.573W",
        "45.517° N, 122.573° W",
        "N 45.517 W 122.573",
        "45°31'01.2\"N 122°34'22.8\"W",
        "45° 31′ 1.2″ N, 122° 34′ 22.8″ W",
        "geo:45.517,-122.573",
    ],
)
def test_positions_as_people_paste_them(text):
    assert typed.position(text) == pytest.approx(HERE)


@pytest.mark.parametrize("text", ["-122.573,45.517", "0,0", "45.517", "nan,1", "1,2,3", "45E 12N", "-45S 1E", "Paris"])
def test_bad_positions(text):
    with pytest.raises(indexer.InputError):
        typed.position(text)


@given(st.text("0123456789.,;-+ NSEWkm°'\"", max_size=24))
def test_typed_places_never_crash(text):
    for parse in (typed.position, typed.bounds, typed.distance):
        try:
            assert np.isfinite(parse(text)).all()
        except indexer.InputError as error:
            assert "\n" not in str(error)


@given(*[st.floats(-90, 90), st.floats(-180, 180)] * 2)
def test_bounds_hold_their_circle(a, b, latitude, longitude):
    around = Bounds.around(Position(a, b), metres(a, b, latitude, longitude) + 1)
    assert any(p.west <= longitude <= p.east and p.south <= latitude <= p.north for p in around.pieces())


ROUND = (2048, 1024)
SIGNS = [Caption("HARBOR", at=(1960, 490)), Caption("NORTH MARKET", at=(500, 440), size=36)]


@pytest.mark.parametrize("ground", [None, panning(ROUND)])
def test_a_panoramas_words_are_found_once(tmp_path, seen, index, spotter, ground):
    tag = b'<rdf:Description GPano:ProjectionType="equirectangular"/>' if ground else b""
    round_picture(SIGNS, 0, ROUND, ground).save(path := tmp_path / "round.jpg", exif=geotag(HERE, 90), xmp=tag)
    words = {word.text: word for word in seen(path)}
    assert sorted(word.text for word in index.sightings()) == ["HARBOR", "MARKET", "NORTH"]
    assert lies_on(words["HARBOR"].polygon, SIGNS[0]) and words["HARBOR"].bearing == pytest.approx(270, abs=2)
    assert lies_on(index.search("north market")[0].polygon, SIGNS[1])
    index.save_frame(words["HARBOR"], tmp_path / "frame.png")
    (centred,) = [word for word in spotter.spot(tmp_path / "frame.png") if word.text == "HARBOR"]
    assert np.mean(centred.polygon, 0) == pytest.approx((640, 360), abs=15)


def test_a_word_that_crosses_a_round_videos_views(tmp_path, seen):
    size, sign = (1280, 640), Caption("HARBOR", 0.4, 3.6, (1000, 300), 28, speed=130)
    with av.open(path := tmp_path / "round.mp4", "w") as clip:
        stream = clip.add_stream("libx264", 10, width=size[0], height=size[1])
        for number in range(40):
            clip.mux(stream.encode(av.VideoFrame.from_image(round_picture([sign], number / 10, size))))
        clip.mux(stream.encode())
    (word,) = seen(path, panorama=True)
    assert spans([word]) == [("HARBOR", pytest.approx(0.4, abs=0.11), pytest.approx(3.6, abs=0.11))]
    assert word.polygon_at(3)[0][0] % size[0] == pytest.approx((1000 + 130 * 2.6) % size[0], abs=15)


def test_flat_pictures_of_the_same_shape_are_not_panoramas():
    slide, scene = np.array(picture([STOP], size=ROUND).convert("L")), panning(ROUND)(0)[..., 0]
    barred, mirrored = scene.copy(), np.minimum(scene, scene[:, ::-1])
    barred[:, :8] = barred[:, -8:] = 0
    assert not any(map(wraps_around, (slide, scene, barred, mirrored)))
    assert wraps_around(np.roll(scene, 700, 1))
