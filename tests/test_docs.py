import re
import shutil
from pathlib import Path

from footage import Caption, picture


def test_the_python_example_runs(tmp_path, monkeypatch, harbor):
    monkeypatch.chdir(tmp_path)
    shutil.copy(harbor, "video.mp4")
    for name in ("street.jpg", "word.png"):
        picture([Caption("HARBOR")]).save(name)
    Path("words.txt").write_text("harbor")
    page = (Path(__file__).parents[1] / "docs" / "python.md").read_text()
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
    assert "NORTH MARKET" in Path("video.srt").read_text()
