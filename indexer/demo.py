"""A short clip with a title, a passing sign and subtitles."""

from pathlib import Path

import av
from PIL import Image, ImageDraw, ImageFont, ImageOps

SIZE, RATE, SECONDS = (960, 540), 25, 9
SUBTITLES = [
    (2.4, 4.6, "The ferry leaves the harbor at noon."),
    (4.6, 6.8, "Boarding starts at Gate 12."),
    (7, 9, "Have your tickets ready."),
]


def _picture(time: float, sky: Image.Image) -> Image.Image:
    picture = sky.copy()
    draw = ImageDraw.Draw(picture)
    draw.rectangle((0, 360, *SIZE), (18, 62, 96))
    if time < 2:
        draw.text((480, 190), "Morning Crossing", "white", ImageFont.load_default(72), "mm")
    else:
        x = round(660 - 80 * (time - 2))
        draw.rectangle((x + 132, 230, x + 148, 400), (70, 74, 80))
        draw.rounded_rectangle((x, 130, x + 280, 240), 12, (14, 104, 66), "white", 4)
        draw.text((x + 140, 185), "HARBOR", "white", ImageFont.load_default(54), "mm")
    for text in (text for start, end, text in SUBTITLES if start <= time < end):
        draw.text((480, 480), text, "white", ImageFont.load_default(32), "mm", stroke_width=2, stroke_fill="black")
    return picture


def write_demo(path: Path) -> None:
    sky = ImageOps.colorize(Image.linear_gradient("L").resize(SIZE), (44, 86, 150), (250, 196, 150))
    partial = path.with_suffix(".partial")
    with partial.open("wb") as file, av.open(file, "w", "mp4") as clip:
        stream = clip.add_stream("libx264", RATE, {"preset": "veryfast"}, width=SIZE[0], height=SIZE[1])
        for number in range(SECONDS * RATE):
            clip.mux(stream.encode(av.VideoFrame.from_image(_picture(number / RATE, sky))))
        clip.mux(stream.encode())
    partial.replace(path)
