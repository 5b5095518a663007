"""Decoding in a thread of its own, so that it overlaps inference."""

import queue
import threading
from collections.abc import Generator, Iterator
from contextlib import suppress

from indexer.media.frame import Frame

BUNDLE_PIXELS = 6_000_000  # Frames cross in bundles of about this size: waking a thread costs more than a small frame.
BUNDLES_AHEAD = 1  # Beside the one being filled. More frames at hand slow the decoder, by crowding the cache.


def decoded_ahead(frames: Iterator[Frame]) -> Generator[Frame, None, None]:
    """The same frames; an error in decoding is raised here."""
    bundles: queue.Queue[list[Frame] | Exception | None] = queue.Queue(BUNDLES_AHEAD)
    unwanted = threading.Event()

    def decode() -> None:
        bundle: list[Frame] = []
        try:
            for frame in frames:
                bundle.append(frame)
                if len(bundle) >= min(12, BUNDLE_PIXELS / (frame.decoded.width * frame.decoded.height)):
                    bundles.put(bundle)
                    bundle = []
                if unwanted.is_set():
                    return
            bundles.put(bundle)
            bundles.put(None)
        except Exception as error:
            bundles.put(error)

    thread = threading.Thread(target=decode, daemon=True)
    thread.start()
    try:
        while (bundle := bundles.get()) is not None:
            if isinstance(bundle, Exception):
                raise bundle
            yield from bundle
    finally:
        unwanted.set()
        with suppress(queue.Empty):
            while True:
                bundles.get_nowait()
        thread.join()
