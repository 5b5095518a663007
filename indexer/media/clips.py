"""A stretch of a video as H.264 and AAC, encoded anew so that it starts on the very frame and plays anywhere."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av
from av.container import InputContainer

from indexer.media import moments, video

AUDIO_RATE = 48_000
TICK = Fraction(1, 90_000)


def _undamaged(container: InputContainer) -> Iterator[av.AudioFrame]:
    for packet in container.demux(container.streams.audio[0]):
        with suppress(av.InvalidDataError):
            yield from packet.decode()


def write_clip(
    source: Path, start: float, end: float, size: tuple[int, int], output: Path, preset: str = "veryfast"
) -> None:
    width, height = (max(2, side // 2 * 2) for side in size)
    frames = moments.frames_between(source, start, end)
    with output.open("wb") as file, av.open(file, "w") as clip, video.open_video(source) as (original, moving):
        options = {"crf": "20", "preset": preset}
        pictures = clip.add_stream("libx264", moving.average_rate or 25, options, width=width, height=height)
        pictures.codec_context.time_base = TICK
        sound = clip.add_stream("aac", AUDIO_RATE, layout="stereo") if original.streams.audio else None
        for frame in frames:
            upright = av.VideoFrame.from_ndarray(frame.rgb(), "rgb24")
            upright.pts, upright.time_base = round(max(0, frame.start - start) / TICK), TICK
            clip.mux(pictures.encode(upright))
        clip.mux(pictures.encode())
        if sound:
            origin = moments.origin(source)
            original.seek(round(max(0, origin + start - 1) * av.time_base))
            for samples in _undamaged(original):
                if (time := samples.time or 0) >= origin + end:
                    break
                if time >= origin + start:
                    samples.pts = None
                    clip.mux(sound.encode(samples))
            clip.mux(sound.encode(None))
