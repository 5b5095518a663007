"""From packets to frames, past damage and through interlacing. Files and streams share this."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain

import av
from av.codec.hwaccel import HWAccel, hwdevices_available
from av.container import InputContainer
from av.filter import Graph

from indexer.limits import check_picture_size

SMALL_FRAME = 1_000_000  # Pixels. Handing smaller frames between threads costs more than it saves.
# These keep only the order of decoding, so the n-th frame shown takes the n-th earliest time.
_WITHOUT_DISPLAY_TIMES = {"avi", "h264", "hevc"}


def hardware_decoding(gpu: bool) -> HWAccel | None:
    """NVDEC, where the networks run on a GPU and this build of FFmpeg has it. Other codecs still decode in software."""
    return HWAccel("cuda", allow_software_fallback=True) if gpu and "cuda" in hwdevices_available() else None


def frame_pixels(stream: av.VideoStream) -> int:
    return stream.codec_context.width * stream.codec_context.height


def main_video(container: InputContainer) -> av.VideoStream | None:
    """The largest video stream that is not cover art."""
    streams = [
        s for s in container.streams.video if s.codec_context and not s.disposition & av.stream.Disposition.attached_pic
    ]
    return max(
        streams, key=lambda s: (bool(s.disposition & av.stream.Disposition.default), frame_pixels(s)), default=None
    )


class Decoder:
    def __init__(self, stream: av.VideoStream, name: str, threads: int = 0) -> None:
        self.stream, self.name = stream, name
        self.damaged = False
        stream.codec_context.thread_type = "AUTO"
        stream.codec_context.thread_count = threads if frame_pixels(stream) > SMALL_FRAME else 1
        stream.codec_context.options["max_pixels"] = str(2**28)

    def frames(self, packets: Iterable[av.Packet[av.VideoStream]]) -> Iterator[av.VideoFrame]:
        frames = self._decoded(packets)
        for frame in frames:
            if frame.interlaced_frame:
                yield from _deinterlaced(frame, frames)
            else:
                yield frame

    def _decoded(self, packets: Iterable[av.Packet[av.VideoStream]]) -> Iterator[av.VideoFrame]:
        reordered = self.stream.container.format.name in _WITHOUT_DISPLAY_TIMES
        times: list[int] = []
        for packet in chain((packet for packet in packets if packet.size), [None]):
            if reordered and packet and packet.dts is not None:
                heapq.heappush(times, packet.dts)
            try:
                frames = self.stream.codec_context.decode(packet)
            except av.FFmpegError:
                self.damaged = True
                times = times[1:] and sorted(times)[1:]
                continue
            for frame in frames:
                check_picture_size(frame.width, frame.height, self.name)
                self.damaged |= frame.is_corrupt
                frame.time_base = self.stream.time_base
                if times:
                    frame.pts = heapq.heappop(times)
                yield frame


def _deinterlaced(first: av.VideoFrame, rest: Iterator[av.VideoFrame]) -> Iterator[av.VideoFrame]:
    """FFmpeg's filter keeps still parts whole and rebuilds moving ones. A new picture shape needs a new one."""
    pending: av.VideoFrame | None = first
    while (template := pending) is not None:
        graph, pending = Graph(), None
        source = graph.add_buffer(
            width=template.width, height=template.height, format=template.format, time_base=template.time_base
        )
        graph.link_nodes(
            source, graph.add("bwdif", "mode=send_frame:deint=interlaced"), graph.add("buffersink")
        ).configure()
        for frame in chain([template], rest, [None]):
            if frame and (frame.width, frame.height, frame.format.name) != (
                template.width,
                template.height,
                template.format.name,
            ):
                pending, frame = frame, None
            graph.vpush(frame)
            with suppress(av.BlockingIOError, av.EOFError):
                while True:
                    yield graph.vpull()
            if frame is None:
                break
