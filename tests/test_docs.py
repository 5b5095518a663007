import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer
from cameras import Camera
from footage import Caption, geotag, panning, picture, write_clip

from cli import app

ROOT = Path(__file__).parents[1]
GPX = """<gpx><trk><trkseg><trkpt lat="45.5" lon="-122.5"><time>2024-03-31T12:00:00Z</time></trkpt>
<trkpt lat="45.501" lon="-122.5"><time>2024-03-31T12:00:10Z</time></trkpt></trkseg></trk></gpx>"""
# What each page's commands must print or write.
OUTCOMES = {
    "README.md": "[HARBOR]",
    "docs/jobs/lecture.md": "[0:01] Spatial analysis",
    "docs/jobs/live.md": '"text": "RE16',
    "docs/jobs/plates.md": "[RE16 TGK]",
    "docs/jobs/streets.md": "-122.573",
    "docs/jobs/subtitles.md": "00:00:00,400 --> 00:00:01,600\nWhere are you going?",
}


@pytest.fixture(scope="module")
def footage(tmp_path_factory, harbor):
    def dated(clip, _):
        clip.metadata["creation_time"] = "2024-03-31T12:00:02Z"

    folder = tmp_path_factory.mktemp("footage")
    for name in ("dashcam", "streets"):
        (folder / name).mkdir()
    shutil.copy(harbor, folder / "video.mp4")
    write_clip(folder / "lecture.mp4", [Caption("Good maps", at=(60, 40)), Caption("Spatial analysis", 1)], 2)
    write_clip(folder / "film.mp4", [Caption("Where are you going?", 0.4, 1.6, (90, 300), 34)], 2, ground=panning())
    write_clip(folder / "dashcam" / "0001.mp4", [Caption("RE16 TGK", 0.4, speed=60)], 2, setup=dated)
    write_clip(folder / "drive.mp4", [Caption("FERRY")], 1, setup=dated)
    picture([Caption("STOP")]).save(folder / "streets" / "1.jpg", exif=geotag((45.517, -122.573), 90))
    for name in ("street.jpg", "word.png"):
        picture([Caption("HARBOR")]).save(folder / name)
    for name, text in {"words.txt": "harbor", "plates.txt": "RE16 TGK", "drive.gpx": GPX}.items():
        (folder / name).write_text(text)
    return folder


@pytest.mark.parametrize("page", OUTCOMES)
def test_the_commands_of_a_page_run(tmp_path, cli, footage, page):
    shutil.copytree(footage, tmp_path, dirs_exist_ok=True)
    printed = ""
    with Camera() as camera:
        camera.word = "RE16 TGK"
        for line in re.findall(r"^    indexer (?!serve)(.*)", (ROOT / page).read_text(), re.MULTILINE):
            result = cli(*shlex.split(re.sub(r"rtsp://\S+", f"{camera.address} --end 2", line), comments=True))
            assert result.returncode == 0 and "warning" not in result.stderr, (line, result.stderr)
            printed += result.stdout
    written = "".join(path.read_text() for path in tmp_path.glob("*") if path.suffix in (".txt", ".srt", ".geojson"))
    assert OUTCOMES[page] in printed + written


def test_the_python_example_runs(tmp_path, monkeypatch, footage):
    monkeypatch.chdir(shutil.copytree(footage, tmp_path, dirs_exist_ok=True))
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL)[1], {})
    assert "NORTH MARKET" in Path("video.srt").read_text()


def commands(group, prefix):
    for name, command in group.commands.items():
        yield f"{prefix} {name}", command
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix} {name}")


def test_every_command_and_option_has_help_and_docs():
    docs = (ROOT / "docs" / "commands.md").read_text()
    for name, command in commands(typer.main.get_command(app), "indexer"):
        assert command.help and name in docs
        for parameter in command.params:
            assert parameter.help
            assert parameter.opts[0] in docs or not parameter.opts[0].startswith("-")


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]:
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / link).exists(), (page, link)
