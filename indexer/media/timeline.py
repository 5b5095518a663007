"""Giving packets and frames the times at which a player shows them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import av
from av.container import InputContainer

LONGEST_PAUSE = 10  # Seconds. In a broadcast format, a longer step between packets is a jump of the clock.


def frame_seconds(stream: av.VideoStream) -> float:
    return 1 / float(stream.average_rate or stream.guessed_rate or 25)


def may_jump(container: InputContainer) -> bool:
    return bool(av.format.Flags(container.format.flags) & av.format.Flags.ts_discont) or "flv" in container.format.name


@dataclass
class Clock:
    """Moves packets' timestamps so that they run on through wraps, splices and gaps. Units are the stream's ticks."""

    offset: int = 0
    due: int | None = None  # When the next packet is expected.

    def steady(
        self, packets: Iterable[av.Packet[av.VideoStream]], stream: av.VideoStream, jumps: bool
    ) -> Iterator[av.Packet[av.VideoStream]]:
        second = 1 / stream.time_base
        usual = max(1, round(frame_seconds(stream) * second))
        for packet in packets:
            if packet.size:
                stamp = packet.dts if packet.dts is not None else packet.pts
                if stamp is None:
                    stamp = (self.due or 0) - self.offset
                elif (
                    jumps
                    and self.due is not None
                    and not -second / 2 < stamp + self.offset - self.due < LONGEST_PAUSE * second
                ):
                    self.offset = self.due - stamp
                packet.pts = (stamp if packet.pts is None else packet.pts) + self.offset
                packet.dts = stamp + self.offset
                self.due = packet.dts + (packet.duration or usual)
            yield packet


def with_times(frames: Iterable[av.VideoFrame], usual: float) -> Iterator[tuple[float, float, av.VideoFrame]]:
    """Each frame with its start and end in seconds of the stream's clock."""
    previous, start = None, 0.0
    for frame in frames:
        time = start + usual if frame.time is None else frame.time
        if previous is not None:
            time = max(time, start + 1e-4)
            yield start, time, previous
        previous, start = frame, time
    if previous is not None:
        yield start, start + (float((previous.duration or 0) * previous.time_base) or usual), previous
