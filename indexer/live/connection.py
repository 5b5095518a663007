"""Opening a stream, a capture device or standard input, without ever repeating its secrets."""

import ssl
from typing import Any

import av
import certifi
from av.container import InputContainer

from indexer.addresses import without_secrets
from indexer.errors import InputError
from indexer.media.video import CONTAINERS

STALL_SECONDS = 8
SCHEMES = ("rtsp", "rtsps", "rtmp", "rtmps", "http", "https", "udp", "rtp", "tcp")


def connect(address: str) -> InputContainer:
    """Raises `av.FFmpegError`, whose own message holds the whole address: show only its `strerror`."""
    common: dict[str, Any] = {"metadata_errors": "replace"}
    if address == "-":
        return av.open(
            "pipe:0", "r", container_options={"format_whitelist": CONTAINERS, "analyzeduration": "500000"}, **common
        )
    common["timeout"] = STALL_SECONDS
    if address.startswith("/dev/"):
        return av.open(address, "r", "v4l2", **common)
    scheme, _, rest = address.partition("://")
    if scheme.lower() not in SCHEMES:
        raise InputError(f"{without_secrets(address)}: streams can be {', '.join(SCHEMES)}.")
    options = {
        "protocol_whitelist": ",".join(
            [*SCHEMES, "tls", "crypto", "httpproxy"]
        ),  # No `file`: a playlist might name one.
        "format_whitelist": f"{CONTAINERS},hls,rtsp,rtp,sdp,live_flv,aac,ac3,eac3,mp3,webvtt",
        "tls_verify": "1",
        "ca_file": ssl.get_default_verify_paths().cafile or certifi.where(),
        "analyzeduration": "1000000",
        "fpsprobesize": "0",
        "rtsp_flags": "prefer_tcp",
        "live_start_index": "-1",
        "overrun_nonfatal": "1",
    }
    return av.open(f"{scheme.lower()}://{rest}", "r", container_options=options, **common)
