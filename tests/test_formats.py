"""Indexes that released versions wrote."""

import json
import shutil
from pathlib import Path

import pytest

from store.schema import MIGRATIONS


@pytest.mark.parametrize("version", range(1, len(MIGRATIONS) + 1))
def test_every_format_opens_whole(tmp_path, index, seen, spotter, harbor, version):
    kept = Path(__file__).parent / "indexes" / f"format-{version}.db"
    shutil.copyfile(kept, index.path)
    held = [json.loads(line) for line in kept.with_suffix(".jsonl").read_text().splitlines()]
    for sighting, record in zip(index.sightings(), held, strict=True):
        assert record.items() <= sighting.to_json().items()
    assert [hit.line for hit in index.search("northmark")] == ["NORTH MARKET"]
    assert [hit.distance for hit in index.search("cafe", near=(45.517, -122.573))] == [0]
    (moving,) = index.search("harbor")
    assert moving.polygon_at(3.5)[0][0] - moving.polygon_at(2.5)[0][0] == pytest.approx(80, abs=10)
    index.save_frame(index.search("ferry")[0], tmp_path / "snapshot.png")
    assert [word.text for word in spotter.spot(tmp_path / "snapshot.png")] == ["FERRY"]
    assert len(seen(harbor)) == 3 and len(index.sightings()) == len(held) + 3
    assert all("missing" in fault for fault in index.check())
