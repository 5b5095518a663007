import json
import os
import re

import av
import pysubs2
import pytest
from footage import Caption, panning, write_clip


def test_the_main_job(tmp_path, cli, harbor):
    (tmp_path / "words.txt").write_text("harbor\n")
    traced = {"env": os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}}
    ingest, search = (
        cli("ingest", harbor, "--lexicon", "words.txt", **traced),
        cli("search", "harbor", "--json", **traced),
    )
    assert (ingest.returncode, search.returncode) == (0, 0)
    assert not re.search(r"\| +torch$", ingest.stderr + search.stderr, re.MULTILINE)
    expected = {"source": str(harbor), "text": "HARBOR", "start": 1, "end": 2, "match": "exact", "listed": True}
    assert expected.items() <= json.loads(search.stdout).items()
    assert "skipped" in cli("ingest", harbor, "--lexicon", "words.txt").stderr
    assert "NORTH [MARKET]" in cli("search", "market").stdout
    assert cli("search", "absent").returncode == 1
    assert [json.loads(line)["text"] for line in cli("export").stdout.splitlines()] == ["HARBOR", "NORTH", "MARKET"]
    assert cli("export", "--output", harbor).returncode == 2


@pytest.mark.parametrize(
    "arguments",
    [
        "search x",
        "ingest a.mp4 --device gpu",
        "ingest a.mp4 --model nowhere",
        "ingest a.mp4 --lexicon absent.txt",
        "ingest a.mp4 --region 1,2,3",
    ],
)
def test_bad_input_gets_one_line(cli, arguments):
    result = cli(*arguments.split())
    assert result.returncode == 2
    assert result.stderr.splitlines()[-1].startswith("error: ")
    assert "Traceback" not in result.stderr


def test_demo(cli):
    assert "[Gate 12" in cli("demo").stdout


def test_burned_in_subtitles_come_back(tmp_path, seen, index):
    lines = [(0.4, 2, "Where are you going?"), (2, 3.52, "To the market, then home.")]
    captions = [Caption(text, start, end, (90, 300), 34) for start, end, text in lines] + [
        Caption("CHANNEL", at=(20, 20))
    ]
    seen(write_clip(tmp_path / "film.mp4", captions, 4, ground=panning()))
    index.export("srt", tmp_path / "film.srt", regions=["0,0.75,1,0.25"])
    assert [(cue.start / 1000, cue.end / 1000, cue.text) for cue in pysubs2.load(tmp_path / "film.srt")] == lines


def test_frame_and_clip(tmp_path, cli, seen, spotter, harbor):
    seen(harbor)
    assert cli("frame", "harbor").returncode == cli("clip", "market", "--margin", "0.2").returncode == 0
    assert [word.text for word in spotter.spot(tmp_path / "frame.jpg")] == ["HARBOR"]
    with av.open(tmp_path / "clip.mp4") as clip:
        assert sum(1 for _ in clip.decode(video=0)) == 40
