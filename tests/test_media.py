from fractions import Fraction

import av
import numpy as np
import pytest
from footage import Caption, lies_on, picture, spans, write_clip
from PIL import Image

import indexer

WORD = Caption("HARBOR", 2, 3)
TURN = Image.Transpose
KINDS = {
    "dropped.mkv": {"stamp": lambda n: n if n >= 40 or n % 5 == 0 else None},
    "late.ts": {"stamp": lambda n: n + 285},
    "wrapping.ts": {"stamp": lambda n: n + 2**33 // 3600 - 30},
    "jumping.ts": {"stamp": lambda n: n + 90_000 * (n >= 25), "options": {"bf": "0"}},
    "reordered.avi": {},
    "raw.h264": {},
    "deep.mkv": {"pix_fmt": "yuv420p10le"},
    "palette.gif": {"codec": "gif", "pix_fmt": "rgb8"},
    "interlaced.ts": {"options": {"x264-params": "tff=1"}},
    "odd.mkv": {"size": (641, 361), "pix_fmt": "yuv444p"},
    "latin-1-tags.mkv": {"setup": lambda clip, _: clip.metadata.update(title="Caf\udce9", date="\udce9t\udce9")},
    "turned.mp4": {"store": lambda i: i.transpose(TURN.ROTATE_90), "setup": lambda _, s: s.set_display_rotation(-90)},
    "upside-down.mp4": {
        "store": lambda i: i.transpose(TURN.ROTATE_180),
        "setup": lambda _, s: s.set_display_rotation(180),
    },
    "narrow.mp4": {
        "store": lambda i: i.resize((480, 360)),
        "setup": lambda _, s: setattr(s.codec_context, "sample_aspect_ratio", Fraction(4, 3)),
    },
}


@pytest.mark.parametrize("name", KINDS)
def test_true_times_and_upright_boxes(tmp_path, seen, name, caplog):
    found = seen(write_clip(tmp_path / name, [WORD], 4, **KINDS[name]))
    assert spans(found) == [("HARBOR", 2, 3)]
    assert lies_on(found[0].polygon, WORD)
    assert not caplog.records


def test_a_resolution_that_changes_midway(tmp_path, seen):
    small = write_clip(tmp_path / "a.ts", [Caption("HARBOR", 1)], 2)
    large = write_clip(tmp_path / "b.ts", [Caption("MARKET", 1)], 2, size=(960, 540))
    (both := tmp_path / "both.ts").write_bytes(small.read_bytes() + large.read_bytes())
    assert spans(seen(both)) == [("HARBOR", 1, 2), ("MARKET", 3, 4)]


def test_damage_costs_only_the_damaged_frames(tmp_path, seen, caplog):
    clip = write_clip(tmp_path / "clip.mp4", [WORD], 4)
    with av.open(clip) as container:
        places = [(packet.pos, packet.size) for packet in container.demux(video=0)][30:36]
    content = bytearray(clip.read_bytes())
    for position, size in places:
        content[position : position + size] = b"\xff" * size
    clip.write_bytes(content)
    assert spans(seen(clip)) == [("HARBOR", 2, 3)]
    assert "damaged" in caplog.text


def test_a_file_cut_short(tmp_path, seen, caplog):
    clip = write_clip(tmp_path / "clip.mkv", [Caption("HARBOR", 1, 2), Caption("MARKET", 7)], 8)
    with av.open(clip) as container:
        cut = [packet.pos for packet in container.demux(video=0)][100]
    clip.write_bytes(clip.read_bytes()[:cut])
    assert spans(seen(clip)) == [("HARBOR", 1, 2)]
    assert "cut short" in caplog.text


@pytest.mark.parametrize("orientation", range(2, 9))
def test_exif_orientation(tmp_path, seen, orientation):
    undo = [
        TURN.FLIP_LEFT_RIGHT,
        TURN.ROTATE_180,
        TURN.FLIP_TOP_BOTTOM,
        TURN.TRANSPOSE,
        TURN.ROTATE_90,
        TURN.TRANSVERSE,
        TURN.ROTATE_270,
    ]
    exif = Image.Exif()
    exif[0x0112] = orientation
    picture([WORD], 2).transpose(undo[orientation - 2]).save(path := tmp_path / "photo.jpg", exif=exif)
    (word,) = seen(path)
    assert spans([word]) == [("HARBOR", 0, 0)]
    assert lies_on(word.polygon, WORD)


def test_deep_and_transparent_photos(tmp_path, seen):
    grey = picture([WORD], 2).convert("L")
    Image.fromarray(np.asarray(grey).astype(np.uint16) * 257).save(tmp_path / "deep.png")
    Image.merge("LA", [Image.new("L", grey.size, 255), grey.point(lambda v: 255 * (v > 128))]).save(
        tmp_path / "clear.png"
    )
    grey.convert("RGB").save(tmp_path / "phone.heic")
    assert [word.text for word in seen(tmp_path)] == ["HARBOR"] * 3


def test_odd_shapes(tmp_path, seen, spotter):
    strip = write_clip(tmp_path / "strip.mp4", [Caption("HARBOR", at=(900, 40))], 1, size=(1728, 132))
    assert spans(seen(strip)) == [("HARBOR", 0, 1)]
    assert seen(write_clip(tmp_path / "tiny.mp4", [], 1, size=(16, 16))) == []
    for shape in [(1, 1), (16, 16), (2, 5000), (3000, 3)]:
        assert spotter.spot(np.zeros((*shape, 3), np.uint8)) == []


@pytest.mark.parametrize("name", ["my clips/港 50% #1 .mp4", "http:x.mp4", "-dash.mp4", "caf\udce9.mp4"])
def test_any_file_name(tmp_path, seen, harbor, name):
    (path := tmp_path / name).parent.mkdir(exist_ok=True)
    path.write_bytes(harbor.read_bytes())
    assert {word.source for word in seen(path)} == {str(path)}


@pytest.mark.parametrize(
    "playlist",
    ["#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\nb.ts\n#EXT-X-ENDLIST\n", "ffconcat version 1.0\nfile b.ts\n"],
)
def test_a_local_playlist_opens_nothing(tmp_path, seen, playlist):
    write_clip(tmp_path / "b.ts", [WORD], 1)
    (path := tmp_path / "list.m3u8").write_text(playlist)
    with pytest.raises(indexer.InputError, match="not a video"):
        seen(path)


def test_every_page_and_every_picture_of_an_animation_is_read(tmp_path, seen, index, spotter):
    first, second, larger = (
        picture([WORD], 2),
        picture([Caption("MARKET")]),
        picture([Caption("FERRY")], size=(500, 700)),
    )
    first.save(tmp_path / "scan.tiff", save_all=True, append_images=[second, larger])
    assert spans(seen(tmp_path / "scan.tiff")) == [("HARBOR", 0, 1), ("MARKET", 1, 2), ("FERRY", 2, 3)]
    index.save_frame(index.search("ferry")[0], tmp_path / "page.png")
    assert [word.text for word in spotter.spot(tmp_path / "page.png")] == ["FERRY"]
    first.save(tmp_path / "loop.webp", save_all=True, append_images=[second], duration=[400, 1200])
    assert spans(seen(tmp_path / "loop.webp")) == [("HARBOR", 0, 0.4), ("MARKET", 0.4, 1.6)]


def test_cover_art_beside_the_video(tmp_path, seen):
    def cover(clip, _):
        art = clip.add_stream("mjpeg", 1, width=1280, height=720, pix_fmt="yuvj420p")
        art.disposition = av.stream.Disposition.attached_pic.value
        clip.mux(art.encode(av.VideoFrame.from_image(picture([Caption("COVER")], size=(1280, 720)))))

    assert spans(seen(write_clip(tmp_path / "clip.mp4", [WORD], 4, setup=cover))) == [("HARBOR", 2, 3)]


REAL = {
    "anamorphic_title.mpg": "brothers",
    "animated_text.gif": "button",
    "exif_orient_1.jpg": "bottom",
    "exif_orient_5.jpg": "bottom",
    "exif_orient_6.jpg": "bottom",
    "gopro_gps.mp4": None,
    "gps_stop_sign.jpg": "stop",
    "gps_street_italy.jpg": None,
    "hdr10_av1.mp4": None,
    "hlg10_location.mp4": None,
    "rot90_iphone_code.mov": "profile",
    "tiled_arrow.heic": None,
    "ts_start_offset.ts": "cpac",
}


@pytest.mark.parametrize(("name", "word"), REAL.items())
def test_real_awkward_files(data, spotter, index, name, word):
    assert index.ingest(data / "formats" / name, spotter=spotter)[0].outcome == "indexed"
    assert not word or index.search(word)


def test_a_song_with_a_cover_is_refused(data, seen):
    with pytest.raises(indexer.InputError, match="not a video"):
        seen(data / "formats" / "cover_art.mp3")


def test_a_clip_is_cut_past_damaged_sound(tmp_path, index, seen):
    def noise_for_sound(clip, _):
        sound = clip.add_stream("aac", 48_000, layout="mono")
        for number in range(50):
            packet = av.Packet(bytes([7] * 40))
            packet.stream, packet.time_base = sound, Fraction(1024, 48_000)
            packet.pts = packet.dts = number
            clip.mux(packet)

    [word] = seen(write_clip(tmp_path / "a.mp4", [Caption("HARBOR")], 1, setup=noise_for_sound))
    index.save_clip(word, tmp_path / "cut.mp4")
    with av.open(tmp_path / "cut.mp4") as cut:
        assert len(list(cut.decode(video=0))) == 25


def test_frames_that_an_edit_hides_do_not_count_in_the_duration(tmp_path, seen, index):
    seen(write_clip(tmp_path / "cut.mp4", [WORD], 12, size=(320, 180), rate=5, stamp=lambda number: number - 5))
    assert index.sources()[0].duration == pytest.approx(11, abs=0.01)
