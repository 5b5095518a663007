"""Several streams at once, each in a thread with a connection of its own."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from pathlib import Path

from engine.model import Model
from indexer.errors import InputError
from indexer.live.receiver import Receiver
from indexer.live.recorder import Listener, Recorder
from indexer.records import MIN_CONFIDENCE, Report
from indexer.settings import Settings
from store import database, upkeep


@contextmanager
def running_streams(
    index: Path,
    addresses: Sequence[str],
    model: Model,
    settings: Settings,
    keep: float | None,
    stop: threading.Event | None,
    report: Callable[[Report], None],
    listener: Listener | None,
) -> Iterator[None]:
    """The streams run during the block, and are waited for after it. On an interruption each stores what it has."""
    interrupted = threading.Event()

    def record(address: str) -> Report:
        with database.writing(index) as connection:
            receiver = Receiver(address)
            recorder = Recorder(connection, receiver, model, settings, keep, listener)
            try:
                recorder.run(lambda: interrupted.is_set() or bool(stop and stop.is_set()))
            except InputError as error:
                return Report(receiver.name, "failed", error=str(error))
            return Report(
                receiver.name,
                "indexed",
                upkeep.count_words(connection, recorder.ingest, MIN_CONFIDENCE) if recorder.ingest else 0,
            )

    with ThreadPoolExecutor(max(1, len(addresses))) as threads:
        try:
            running = [threads.submit(record, address) for address in dict.fromkeys(addresses)]
            yield
            for finished in as_completed(running):
                report(finished.result())
        finally:
            interrupted.set()
