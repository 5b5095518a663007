"""A GoPro's GPS fixes, from the telemetry that it records beside the video (GPMF)."""

import struct
from collections.abc import Iterator
from contextlib import suppress

import av
from av.container import InputContainer

from indexer.places.route import is_fix
from store.records import Fix

_SAMPLES = {b"GPS5": ">5i", b"GPS9": ">7i2H"}  # Both start with latitude and longitude; GPS9 ends with its quality.
WORST_DILUTION = 1000  # Hundredths. Beyond this a fix may be hundreds of metres out.


def _entries(block: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each entry is a key, a type, a sample's size and a count, then the samples, padded to four bytes."""
    place = 0
    while place + 8 <= len(block):
        key, _, size, count = struct.unpack_from(">4sBBH", block, place)
        yield key, block[place + 8 : place + 8 + size * count]
        place += 8 + -(-size * count // 4) * 4


def _streams(packet: bytes) -> Iterator[dict[bytes, bytes]]:
    devices = (device for key, device in _entries(packet) if key == b"DEVC")
    return (dict(_entries(stream)) for device in devices for key, stream in _entries(device) if key == b"STRM")


def _first_position(stream: dict[bytes, bytes], key: bytes) -> tuple[float, float] | None:
    sample, (scale,) = struct.unpack_from(_SAMPLES[key], stream[key]), struct.unpack_from(">i", stream[b"SCAL"])
    if key == b"GPS9":
        dilution, dimensions = sample[-2:]
    else:
        dilution, dimensions = int.from_bytes(stream.get(b"GPSP", b"")), int.from_bytes(stream[b"GPSF"])
    position = sample[0] / scale, sample[1] / scale
    return position if dimensions >= 2 and dilution <= WORST_DILUTION and is_fix(*position) else None


def fixes(container: InputContainer) -> list[Fix] | None:
    """One a packet, which is about one a second. None if no receiver was on."""
    telemetry = [s for s in container.streams.data if "GoPro MET" in s.metadata.get("handler_name", "")]
    if not telemetry:
        return None
    for other in container.streams:
        other.discard = av.stream.Discard.default if other is telemetry[0] else av.stream.Discard.all
    found: dict[float, Fix] = {}
    listened = False
    with suppress(av.FFmpegError):
        container.seek(0)
        for packet in container.demux(telemetry[0]):
            time = float((packet.pts or 0) * packet.time_base)
            for stream in _streams(bytes(packet)):
                for key in _SAMPLES.keys() & stream.keys():
                    listened = True
                    with suppress(struct.error, KeyError, ZeroDivisionError):
                        if position := _first_position(stream, key):
                            found[time] = Fix(time, *position)
    return sorted(found.values()) if listened else None
