"""Write an index of the current format from generated footage, and what it holds. Run it once for each new format."""

import json
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import indexer
from store.schema import MIGRATIONS

sys.path.insert(0, str(Path(__file__).parents[1]))
from cameras import Camera
from footage import Caption, geotag, picture, write_clip

path = Path(__file__).with_name(f"format-{len(MIGRATIONS)}.db")
path.touch(exist_ok=False)
index = indexer.Index(path)
with tempfile.TemporaryDirectory() as folder, Camera() as camera:
    captions = [Caption("NORTH MARKET", 1, 2), Caption("HARBOR", 2.4, at=(60, 250), speed=80)]
    write_clip(Path(folder, "video.mp4"), captions, 4)
    picture([Caption("Cafe STOP")]).save(Path(folder, "sign.jpg"), exif=geotag((45.517, -122.573), 90))
    camera.word = "FERRY"
    index.ingest(folder, ["harbor"])
    index.ingest(camera.address, end=2)
with closing(sqlite3.connect(path)) as connection, connection:
    for old, new in ((folder, "/footage"), (camera.address, "tcp://camera")):
        connection.execute("UPDATE ingests SET source = replace(source, ?, ?)", [old, new])
index.compact()
path.with_suffix(".jsonl").write_text("".join(json.dumps(word.to_json()) + "\n" for word in index.sightings()))
