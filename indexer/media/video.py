"""A video file, cut at key frames into segments that can each be decoded alone."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, dropwhile, islice, pairwise
from pathlib import Path

import av
from av.container import InputContainer

from indexer.errors import InputError, NotMediaError
from indexer.limits import check_picture_size
from indexer.media.decoding import Decoder, frame_pixels, hardware_decoding, main_video
from indexer.media.frame import Display, Frame
from indexer.media.pages import as_video
from indexer.media.timeline import Clock, frame_seconds, may_jump, with_times

# From so many seconds a video is cut in so many segments, for as many cores, and in more to keep them to a minute.
# Each cut costs a fresh look at the whole picture.
SEGMENTS, LONGEST_SEGMENT = {8: 2, 32: 4}, 60
# Only formats that hold their own pictures. Playlists and concat scripts could name other files or the network.
CONTAINERS = (
    "mov,matroska,avi,mpegts,mpeg,mpegvideo,flv,asf,ogg,mxf,dv,gif,apng,h264,hevc,vvc,m4v,ivf,obu,av1,mjpeg,mpjpeg,nut,"
    "rm,swf,wtv,yuv4mpegpipe,dhav,gxf,h263,vc1,dnxhd"
)


@dataclass(frozen=True)
class Entry:
    """A key frame's packet: how to find it again, and the clock's state there."""

    number: int
    position: int | None
    ticks: int
    offset: int


Cuts = dict[float, Entry]  # By their time on the stream's clock, in order.


@dataclass(frozen=True)
class Segment:
    """From `start` up to `end`, in seconds from the first frame. `origin` is that frame on the stream's clock."""

    start: float = 0
    end: float = math.inf
    entry: Entry | None = None
    origin: float | None = None


@dataclass(frozen=True)
class Plan:
    segments: tuple[Segment, ...]
    duration: float
    pixel_rate: float  # In a second's frames together: a measure of the work.


@contextmanager
def open_video(path: Path, gpu: bool = False) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    """An MP4's header says enough, so FFmpeg need not decode some of its frames to find out more."""
    options = {"protocol_whitelist": "file", "format_whitelist": CONTAINERS}
    probing = {"skip_frame": "all"} if path.suffix.lower() in (".mp4", ".mov") else {}
    name = f"file:{as_video(path)}"  # The prefix keeps a name with a colon from being taken for a protocol.
    try:
        with av.open(name, "r", None, probing, options, hwaccel=hardware_decoding(gpu)) as container:
            if (stream := main_video(container)) is None:
                raise NotMediaError(f"{path}: it has no video that can be decoded.")
            check_picture_size(stream.codec_context.width, stream.codec_context.height, str(path))
            yield container, stream
    except av.FFmpegError as error:
        raise NotMediaError(f"{path}: not a video or picture that can be read.") from error


def _packets(container: InputContainer, stream: av.VideoStream) -> Iterator[av.Packet[av.VideoStream]]:
    """Up to the end, or to where the file is too damaged to go on."""
    try:
        yield from (packet for packet in container.demux(stream) if packet.size)
    except av.InvalidDataError:
        return


def declared_duration(container: InputContainer, stream: av.VideoStream) -> float:
    """What the file's header says of its video, or 0."""
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    hours, _, rest = stream.metadata.get("DURATION", "").partition(":")  # Matroska keeps it as a tag.
    try:
        return (
            3600 * int(hours)
            + 60 * int(rest[:2])
            + float(rest[3:])
            - float((stream.start_time or 0) * stream.time_base)
        )
    except ValueError:
        return (container.duration or 0) / av.time_base if len(container.streams) == 1 else 0


def plan(path: Path, container: InputContainer, stream: av.VideoStream) -> Plan:
    """Unless a video is too short to cut, its packets are read to the end."""
    rate, duration = frame_pixels(stream) / frame_seconds(stream), declared_duration(container, stream)
    if 0 < duration < min(SEGMENTS) and not may_jump(container):
        return Plan((Segment(),), duration, rate)
    keys, first, last = _scan(container, stream)
    segments = _segments(path, _evenly(keys, first, last))
    origin = first if segments[0].origin is None else segments[0].origin
    return Plan(segments, max(0, last - origin) + frame_seconds(stream), rate)


def key_frames(path: Path) -> tuple[Segment, ...]:
    """Short segments, from a pass over the whole file."""
    with open_video(path) as (container, stream):
        return _segments(path, _scan(container, stream)[0])


def origin_of(path: Path) -> float:
    """The first frame's time on the stream's clock."""
    return next(_timed(path, None, Reel(threads=1)))[0]


def key_frame_before(path: Path, time: float) -> Entry | None:
    """By the container's own index, in the formats whose index and clock can be trusted."""
    with open_video(path) as (container, stream):
        if not stream.time_base or not container.format.name.startswith(("mov", "matroska")):
            return None
        try:
            # A key frame is indexed by when it is decoded, which may be a little before it is shown.
            for lead in (0, 1):
                container.seek(math.floor((time - lead) / stream.time_base), stream=stream)
                packet = next(_packets(container, stream), None)
                if packet and packet.is_keyframe and packet.pts is not None and packet.pts * stream.time_base <= time:
                    return Entry(0, packet.pos, packet.pts, 0)
        except av.FFmpegError:
            pass
    return None


def _scan(container: InputContainer, stream: av.VideoStream) -> tuple[Cuts, float, float]:
    """Read through the packets without decoding: the later key frames, a second or more apart, and the time spanned."""
    tick, clock, keys = float(stream.time_base), Clock(), {}
    due, first, last = None, math.inf, 0.0
    for number, packet in enumerate(clock.steady(_packets(container, stream), stream, may_jump(container))):
        assert packet.pts is not None
        time = packet.pts * tick
        first, last = min(first, time), max(last, time)
        if packet.is_keyframe and (due is None or time >= due):
            if due is not None:
                keys[time] = Entry(number, packet.pos, packet.pts - clock.offset, clock.offset)
            due = time + 1
    return keys, first, last


def _evenly(keys: Cuts, first: float, last: float) -> Cuts:
    """The key frames nearest to cuts that make equal segments."""
    times, length = list(keys), last - first
    if not times or length < min(SEGMENTS):
        return {}
    count = max(math.ceil(length / LONGEST_SEGMENT), *(n for least, n in SEGMENTS.items() if length >= least))
    spacing, cuts, previous = length / count, {}, first
    for wanted in (first + number * spacing for number in range(1, count)):
        after = bisect_left(times, wanted)
        time = min(times[max(0, after - 1) : after + 1], key=lambda time: abs(time - wanted))
        if min(time - previous, last - time) > spacing / 3:
            cuts[previous := time] = keys[time]
    return cuts


def _segments(path: Path, cuts: Cuts) -> tuple[Segment, ...]:
    if not cuts:
        return (Segment(),)
    origin = origin_of(path)
    spans = pairwise([0, *(time - origin for time in cuts), math.inf])
    return tuple(Segment(*span, entry, origin) for span, entry in zip(spans, [None, *cuts.values()], strict=True))


@dataclass
class Reel:
    """Settings for one pass of decoding, and what went wrong in it."""

    threads: int = 0
    gpu: bool = False
    rough: bool = False  # Frames that no other is built on are not deblocked, which saves up to a sixth.
    damaged: bool = False


def _from_entry(
    container: InputContainer, stream: av.VideoStream, entry: Entry
) -> Iterator[av.Packet[av.VideoStream]] | None:
    """The packets from the entry on, if seeking finds it."""
    if (position := entry.position) is None:
        return None
    try:
        if container.format.name in ("mpegts", "mpeg"):
            container.seek(position, unsupported_byte_offset=True)
        else:
            container.seek(entry.ticks - round(1 / stream.time_base), stream=stream)
    except av.FFmpegError:
        return None
    packets = dropwhile(lambda packet: packet.pos is None or packet.pos < position, _packets(container, stream))
    first = next(packets, None)
    return chain([first], packets) if first and (first.pos, first.pts) == (position, entry.ticks) else None


def _timed(
    path: Path, entry: Entry | None, reel: Reel, seek: bool = True
) -> Iterator[tuple[float, float, av.VideoFrame, Display]]:
    with open_video(path, reel.gpu) as (container, stream):
        jumps = may_jump(container)
        if entry and seek:
            if (found := _from_entry(container, stream, entry)) is None:
                yield from _timed(path, entry, reel, seek=False)
                return
            packets = Clock(entry.offset).steady(found, stream, jumps)
        else:
            packets = islice(
                Clock().steady(_packets(container, stream), stream, jumps), entry.number if entry else 0, None
            )
        if stream.name == "h264":  # It then allows for any order of frames, and need not learn it by dropping one.
            stream.codec_context.options["strict"] = "strict"
        if reel.rough:
            stream.codec_context.options["skip_loop_filter"] = "noref"
        decoder, display, end = Decoder(stream, str(path), reel.threads), None, 0.0
        for start, end, frame in with_times(decoder.frames(packets), frame_seconds(stream)):
            display = display or Display.of(stream, frame)
            reel.damaged |= decoder.damaged
            yield start, end, frame, display
        if display is None and entry is None:
            raise InputError(f"{path}: none of its frames can be decoded.")
        promised = declared_duration(container, stream) + float((stream.start_time or 0) * stream.time_base)
        reel.damaged |= decoder.damaged or (not jumps and end < promised - 1)


def frames(path: Path, segment: Segment, reel: Reel) -> Generator[Frame, None, None]:
    origin = segment.origin
    for start, end, decoded, display in _timed(path, segment.entry, reel):
        origin = start if origin is None else origin
        if start - origin >= segment.end - 1e-6:
            return
        if end - origin > segment.start + 1e-6:
            yield Frame(start - origin, end - origin, decoded, display)


def between(segments: tuple[Segment, ...], start: float, end: float) -> tuple[Segment, ...]:
    """The parts of the segments that lie between two times."""
    return tuple(
        replace(s, start=max(s.start, start), end=min(s.end, end)) for s in segments if s.end > start and s.start < end
    )
