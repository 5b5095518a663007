"""Receiving a stream: reconnecting, keeping to the wall clock, and dropping frames rather than falling behind."""

from __future__ import annotations

import logging
import threading
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import av
from av.container import InputContainer

from indexer.addresses import without_secrets
from indexer.errors import InputError
from indexer.live.connection import connect
from indexer.media.decoding import Decoder, main_video
from indexer.media.frame import Display, Frame
from indexer.media.timeline import Clock, frame_seconds, with_times

log = logging.getLogger(__name__)
BACKLOG_SECONDS = 1  # Of decoded frames waiting to be read.
LATE_SECONDS = 3  # A stream that is further behind the wall clock has a gap.
LONGEST_WAIT = 15  # Between attempts to reconnect.
OVERLOAD, OUTAGE = "overload", "outage"


@dataclass(frozen=True)
class Arrival:
    frame: Frame
    after: str | None = None  # Why frames before this one are missing, if they are.


class Receiver:
    """Frames are timed in seconds from the run's first, which arrived at the Unix time `began`."""

    def __init__(self, address: str) -> None:
        self.address, self.name = address, without_secrets(address)
        self.began: float | None = None
        self.error: Exception | None = None
        self.done = threading.Event()
        self._waiting: deque[Arrival] = deque()
        self._turn = threading.Condition()
        self._zero = self._end = 0.0
        self._missed: str | None = None
        self._live = True
        self._replayed: deque[tuple[int | None, int]] = deque(maxlen=3000)
        threading.Thread(target=self._run, daemon=True).start()

    def elapsed(self) -> float:
        return time.monotonic() - self._zero if self.began else 0

    def take(self, timeout: float) -> Arrival | None:
        with self._turn:
            self._turn.wait_for(lambda: self._waiting or self.done.is_set(), timeout)
            self._turn.notify_all()
            return self._waiting.popleft() if self._waiting else None

    def _run(self) -> None:
        wait = 0.5
        try:
            while not self.done.is_set():
                reached, cause = self._end, "the stream ended"
                try:
                    with connect(self.address) as container:
                        self._receive(container)
                    if not self._live and self.began:
                        return
                except (av.FFmpegError, OSError) as error:
                    cause = "it timed out" if isinstance(error, av.ExitError) else str(error.strerror)
                # What never worked is more likely mistyped than down. What is not live would only start again.
                if not self.began or not self._live:
                    raise InputError(f"{self.name}: it cannot be read ({cause}).")
                wait = 0.5 if self._end > reached else min(2 * wait, LONGEST_WAIT)
                if not self.done.is_set():
                    log.warning("%s: lost (%s). Reconnecting in %g s.", self.name, cause, wait)
                self._missed = OUTAGE
                self.done.wait(wait)
        except Exception as error:
            self.error = error
        finally:
            self.done.set()

    def _receive(self, container: InputContainer) -> None:
        if (stream := main_video(container)) is None:
            raise InputError(f"{self.name}: it has no video that can be decoded.")
        if not self.began:  # A recording served over the network, or piped in, waits for us and so loses nothing.
            self._live = self.address != "-" and not container.duration
        decoder, display, offset = Decoder(stream, self.name, threads=2), None, None
        packets = Clock().steady(self._fresh(container, stream), stream, jumps=self._live or self.address == "-")
        for start, end, decoded in with_times(decoder.frames(self._timely(packets, stream)), frame_seconds(stream)):
            if self.began is None:
                self.began, self._zero = time.time(), time.monotonic()
                offset = -start
            if offset is None or (self._live and self._missed and self.elapsed() - start - offset > LATE_SECONDS):
                offset = max(self._end, self.elapsed()) - start
            display, self._end = display or Display.of(stream, decoded), end + offset
            self._offer(Frame(start + offset, min(end, start + LATE_SECONDS) + offset, decoded, display))

    def _fresh(self, container: InputContainer, stream: av.VideoStream) -> Iterator[av.Packet[av.VideoStream]]:
        """A playlist that is opened again replays its last segment."""
        seen = set(self._replayed)
        for packet in container.demux(stream):
            if self.done.is_set():
                return
            if "hls" not in container.format.name:
                yield packet
            elif (mark := (packet.pts, packet.size)) not in seen:
                self._replayed.append(mark)
                yield packet

    def _timely(
        self, packets: Iterator[av.Packet[av.VideoStream]], stream: av.VideoStream
    ) -> Iterator[av.Packet[av.VideoStream]]:
        """When it runs late: note an outage if we waited for it, and skip to a key frame if it waits for us."""
        zero, skipping, asked = None, False, time.monotonic()
        for packet in packets:
            if self._live and packet.dts is not None:
                now, due = time.monotonic(), float(packet.dts * stream.time_base)
                zero = now - due if zero is None else zero
                late = now - due - zero > LATE_SECONDS
                if late and now - asked > frame_seconds(stream) / 2 and not skipping:
                    zero, self._missed = now - due, OUTAGE
                elif late and not skipping:
                    skipping, self._missed = True, OVERLOAD
                elif skipping and now - asked > frame_seconds(stream) / 2:
                    zero = now - due
                skipping = skipping and (late or not packet.is_keyframe)
            if not skipping:
                yield packet
            asked = time.monotonic()

    def _offer(self, frame: Frame) -> None:
        def backed_up() -> bool:
            return len(self._waiting) > 2 and frame.start - self._waiting[0].frame.start > BACKLOG_SECONDS

        with self._turn:
            while backed_up() and not self.done.is_set():
                if self._live and self.elapsed() - self._waiting[0].frame.start > BACKLOG_SECONDS:
                    self._waiting.clear()
                    self._missed = OVERLOAD
                else:
                    self._turn.wait(0.1)
            self._waiting.append(Arrival(frame, self._missed))
            self._missed = None
            self._turn.notify_all()
