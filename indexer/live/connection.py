"""Opening a stream, a capture device or standard input, without ever repeating its secrets."""

import errno
import logging
import ssl
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from io import BytesIO
from typing import Any

import av
import certifi
from av.container import InputContainer

from indexer.addresses import without_secrets
from indexer.errors import InputError
from indexer.media.video import CONTAINERS

STALL_SECONDS = 8
LARGEST_SEGMENT = 256 << 20
SCHEMES = ("rtsp", "rtsps", "rtmp", "rtmps", "http", "https", "udp", "rtp", "tcp")
_open = partial(av.open, mode="r")
logging.getLogger("httpx").setLevel(logging.WARNING)  # It logs whole addresses.
# Every protocol is given the same options, and takes those that it knows.
warnings.filterwarnings("ignore", category=av.UnusedOptionWarning, module=__name__)


@contextmanager
def connect(address: str) -> Iterator[InputContainer]:
    """Raises `av.FFmpegError` or `OSError`, whose own message holds the whole address: show only its `strerror`."""
    with ExitStack() as stack:
        container = stack.enter_context(_opened(address, stack))
        assert isinstance(container, InputContainer)
        yield container


def _opened(address: str, stack: ExitStack) -> Any:
    if address == "-":
        return _open("pipe:0", container_options={"format_whitelist": CONTAINERS, "analyzeduration": "500000"})
    if address.startswith("/dev/"):
        return _open(address, format="v4l2", timeout=STALL_SECONDS)
    scheme, _, rest = address.partition("://")
    if (scheme := scheme.lower()) not in SCHEMES:
        raise InputError(f"{without_secrets(address)}: streams can be {', '.join(SCHEMES)}.")
    options = {
        "protocol_whitelist": ",".join([*SCHEMES, "tls", "httpproxy"]),
        "format_whitelist": f"{CONTAINERS},rtsp,rtp,live_flv",
        "tls_verify": "1",
        "ca_file": ssl.get_default_verify_paths().cafile or certifi.where(),
        "analyzeduration": "1000000",
        "fpsprobesize": "0",
        "rtsp_flags": "prefer_tcp",
        "overrun_nonfatal": "1",
    }
    try:
        return _open(f"{scheme}://{rest}", container_options=options, timeout=STALL_SECONDS)
    except av.ArgumentError:  # Its format is not on the list, as HLS is not.
        if not scheme.startswith("http"):
            raise
    return _playlist(f"{scheme}://{rest}", options, stack)


def _playlist(url: str, options: dict[str, str], stack: ExitStack) -> Any:
    """FFmpeg checks no certificate for what a playlist names, so all of it is fetched here, and only over HTTP."""
    import httpx

    client = stack.enter_context(httpx.Client(timeout=STALL_SECONDS, follow_redirects=True))

    def get(place: str, headers: dict[str, str]) -> tuple[str, BytesIO]:
        body = BytesIO()
        try:
            with client.stream("GET", place, headers=headers) as response:
                for chunk in response.raise_for_status().iter_bytes():
                    body.write(chunk)
                    if body.tell() > LARGEST_SEGMENT:
                        raise OSError(errno.EFBIG, "a segment is too large")
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise OSError(errno.EIO, f"fetching its playlist or a segment failed: {type(error).__name__}") from None
        body.seek(0)
        return str(response.url), body

    def fetch(place: str, flags: int, wishes: dict[str, str]) -> BytesIO:
        ranged = "end_offset" in wishes
        return get(place, {"Range": f"bytes={wishes['offset']}-{int(wishes['end_offset']) - 1}"} if ranged else {})[1]

    formats = f"{CONTAINERS},hls,aac,ac3,eac3,mp3,webvtt"
    own = {"format_whitelist": formats, "live_start_index": "-1", "http_persistent": "0", "http_multiple": "0"}
    # Segments are named relative to where any redirection ends.
    return _open(
        get(url, {})[0], format="hls", container_options=options | own, io_open=fetch, timeout=3 * STALL_SECONDS
    )
