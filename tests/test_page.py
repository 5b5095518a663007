import io
import shutil
from pathlib import Path

import httpx
import numpy as np
import pytest
from browsing import CHROMIUM, chromium, serving
from footage import Caption, geotag, picture, round_picture, write_clip
from PIL import Image
from playwright.sync_api import expect

import indexer
from engine.geometry import overlap

MARKUP = "<img src=x onerror=alert(1)> 港 50% #1 .mp4"
CLIPS = {
    "harbor": ("plain.mp4", {}),
    "ferry": (
        "turned.mp4",
        {
            "codec": "libx265",
            "options": {"x265-params": "log-level=none"},
            "store": lambda image: image.transpose(Image.Transpose.ROTATE_90),
            "setup": lambda _, stream: stream.set_display_rotation(-90),
        },
    ),
    "market": ("late.ts", {"stamp": lambda number: number + 285}),
    "station": ("late.mp4", {"stamp": lambda number: number + 285}),
    "bridge": (MARKUP, {}),
}


@pytest.fixture(scope="module")
def library(tmp_path_factory, spotter):
    folder = tmp_path_factory.mktemp("library")
    for word, (name, options) in CLIPS.items():
        captions = [Caption(word.upper(), 1, 2.4, (60, 60), speed=100), Caption(f"{word.upper()} CLOSED", 4.6, 5)]
        write_clip(folder / name, captions, 5.2, **options)
    picture([Caption("STOP")]).save(folder / "<b>sign.jpg", exif=geotag((45.517, -122.573), 90))
    round_picture([Caption("MUSEUM", at=(1220, 300), size=30)], 0, (1280, 640)).save(folder / "round.png")
    (index := indexer.Index(folder / "index.db")).ingest(folder, spotter=spotter)
    return index


@pytest.fixture(scope="module")
def address(library):
    with serving(library.path) as address:
        yield address


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("needs Chromium")
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, address):
    problems = []
    with browser.new_page() as page:
        page.on("pageerror", lambda error: problems.append(error))
        page.on("dialog", lambda dialog: problems.append(dialog))
        page.on("request", lambda r: r.url.startswith((address, "data:")) or problems.append(r.url))
        page.goto(address)
        yield page
    assert not problems


def on_stage(page, spotter):
    """The words that the stage shows, read from the screen, and the boxes drawn over them."""
    drawn = page.evaluate(
        """() => [...document.querySelectorAll(".stage polygon")].map((box) => {
            const corner = box.closest(".stage").getBoundingClientRect();
            return [...box.points].map((p) => p.matrixTransform(box.getScreenCTM()))
                .map((p) => [p.x - corner.x, p.y - corner.y]);
        })"""
    )
    page.evaluate("document.querySelector('.stage svg').style.opacity = 0")
    shot = Image.open(io.BytesIO(page.locator(".stage").screenshot())).convert("RGB")
    return spotter.spot(np.asarray(shot)), drawn


def assert_boxed(page, spotter, word):
    words, (box,) = on_stage(page, spotter)
    (found,) = [each.polygon for each in words if each.text.lower() == word]
    assert overlap(np.float32(found), np.float32(box)) > 0.7 and np.abs(np.subtract(found, box)).max() < 30


def wait_for_time(page, low, high):
    page.wait_for_selector(".stage[data-time]")
    page.evaluate(
        """([low, high]) => new Promise((done, fail) => {
            setTimeout(() => fail(new Error("it never showed that moment")), 10000);
            const check = () => {
                const time = Number(document.querySelector(".stage").dataset.time);
                time >= low && time < high ? done() : requestAnimationFrame(check);
            };
            check();
        }).then(() => document.querySelector(".play[aria-label=Pause]")?.click())""",
        [low, high],
    )


@pytest.mark.parametrize("word", CLIPS)
def test_a_hit_opens_on_its_word_and_plays(page, spotter, word):
    page.get_by_role("searchbox").press_sequentially(word)
    expect(page.locator(".card mark")).to_have_text([word.upper()] * 2)
    expect(page.locator(".group h2 a")).to_have_text(CLIPS[word][0])
    expect(page.locator(".card img").first).not_to_have_js_property("naturalWidth", 0)
    page.locator(".card", has_text="CLOSED").click()
    wait_for_time(page, 4.6, 5)
    assert_boxed(page, spotter, word)
    page.keyboard.press("p")
    wait_for_time(page, 1, 2.4)
    assert_boxed(page, spotter, word)
    page.locator(".lines button").first.click()
    wait_for_time(page, 0.99, 1.05)
    page.get_by_label("Play").click()
    wait_for_time(page, 1.4, 2.0)
    assert page.locator(".stage video").count() == 1
    assert_boxed(page, spotter, word)


def test_addresses_can_be_shared_and_gone_back_to(page):
    expect(page.locator(".sources li")).to_have_count(len(CLIPS) + 2)
    page.get_by_role("searchbox").fill("closed")
    expect(page.locator(".card")).to_have_count(len(CLIPS))
    page.get_by_role("button", name="Filters").click()
    page.get_by_label("Source", exact=True).fill("*.ts")
    expect(page.locator(".card")).to_have_count(1)
    page.locator(".card").click()
    wait_for_time(page, 4.6, 5)
    page.reload()
    expect(page.locator(".about")).to_contain_text("MARKET CLOSED")
    page.go_back()
    expect(page.locator(".card")).to_have_count(1)


def test_empty_and_error_states(page, address):
    for query in ("AT&T", '"', "NOT", "<script>alert(1)</script>"):
        page.get_by_role("searchbox").fill(query)
        expect(page.locator(".notice h2")).to_have_text(f"No hits for “{query}”")
    page.goto(f"{address}?q=stop&near=999,1")
    expect(page.locator(".error")).to_contain_text("is not a position")
    page.goto(f"{address}?open=999")
    expect(page.locator(".error")).to_contain_text("removed or indexed again")


def test_the_map_works_without_tiles(page, address):
    page.goto(f"{address}?q=stop&near=45.5171,-122.573")
    expect(page.locator(".card")).to_contain_text("11 m away")
    expect(page.locator(".leaflet-control-scale")).to_be_visible()
    page.locator(".point").hover()
    expect(page.locator(".leaflet-tooltip")).to_contain_text("<b>sign.jpg")
    page.locator(".point").click()
    expect(page.locator("h1")).to_have_text("<b>sign.jpg")


def test_a_panorama_opens_centred_on_its_word(page, address, spotter):
    page.goto(f"{address}?q=museum")
    page.locator(".card").click()
    wait_for_time(page, 0, 1)
    (word,), stage = on_stage(page, spotter)[0], page.locator(".stage").bounding_box()
    assert word.text == "MUSEUM"
    assert np.mean(word.polygon, 0) == pytest.approx((stage["width"] / 2, stage["height"] / 2), abs=15)


def test_other_hosts_and_sites_are_refused(address):
    assert httpx.get(f"{address}openapi.json").json()["paths"]["/api/search"]
    assert httpx.get(f"{address}api/sources", headers={"Host": "other.example"}).status_code == 400
    assert httpx.get(f"{address}api/sources", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403


def test_a_token_is_needed_where_one_is_set(library):
    with serving(library.path, "--token", "made-up-token") as address, httpx.Client(follow_redirects=True) as client:
        base = address.partition("?")[0]
        assert [client.get(base + path).status_code for path in ("", "api/sources", "?token=wrong")] == [401] * 3
        assert client.get(f"{base}api/sources", headers={"Authorization": "Bearer made-up-token"}).is_success
        assert client.get(address).url == base
        assert client.get(f"{base}api/sources").is_success


def test_only_the_indexed_files_are_served(tmp_path, index, seen, harbor):
    seen(clip := Path(shutil.copy(harbor, tmp_path)))
    with serving(index.path) as address:
        media = f"{address}api/sources/1/media"
        assert httpx.get(media, headers={"Range": "bytes=0-99"}).content == clip.read_bytes()[:100]
        write_clip(clip, [Caption("PRIVATE")], 1)
        assert "has changed" in httpx.get(media).json()["detail"]
        clip.unlink()
        assert "relink" in httpx.get(media).json()["detail"]
        assert httpx.get(f"{address}%2e%2e/app.py").status_code == 404
