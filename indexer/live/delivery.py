"""Handing alerts to a receiver that may be slow or broken, without ever holding up the ingest."""

import logging
import queue
import shlex
import shutil
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import httpx

from indexer.addresses import without_secrets
from indexer.errors import InputError
from indexer.exports.tables import json_line
from indexer.records import Hit

log = logging.getLogger(__name__)
Receiver = Callable[[Hit], None]
BACKLOG = 10_000
TIMEOUT_SECONDS = 10
RETRY_AFTER = (1, 4)  # Seconds.
FAREWELL_SECONDS = 5  # How long waiting alerts may delay the exit.


def webhook(url: str) -> Receiver:
    try:
        if (parsed := httpx.URL(url)).scheme not in ("http", "https") or not parsed.host:
            raise httpx.InvalidURL(url)
    except httpx.InvalidURL:
        raise InputError("A webhook is an http:// or https:// address.") from None
    name = without_secrets(f"{parsed.scheme}://{parsed.netloc.decode()}")  # Its path is often the secret.
    logging.getLogger("httpx").setLevel(logging.WARNING)  # It logs whole addresses.

    def post(alert: Hit) -> None:
        for wait in (0, *RETRY_AFTER):
            time.sleep(wait)
            try:
                body = json_line(alert.to_json())
                response = httpx.post(
                    url, content=body, headers={"Content-Type": "application/json"}, timeout=TIMEOUT_SECONDS
                )
                cause = f"it answered {response.status_code}"
                if response.is_success:
                    return
                if not response.is_server_error:
                    break
            except httpx.HTTPError as error:
                cause = type(error).__name__
        raise InputError(f"the webhook at {name} did not take it ({cause})")

    return post


def command(line: str) -> Receiver:
    """No shell is involved, and the alert is never part of the command line."""
    try:
        arguments = shlex.split(line)
    except ValueError as error:
        raise InputError(f"The alert command cannot be split into words ({error}).") from None
    if not arguments or not shutil.which(arguments[0]):
        raise InputError(f"The alert command's program is not there: {''.join(arguments[:1])}")

    def run(alert: Hit) -> None:
        try:
            # Its output goes to standard error, so that standard output stays JSON.
            subprocess.run(
                arguments, input=json_line(alert.to_json()).encode(), stdout=2, timeout=6 * TIMEOUT_SECONDS, check=True
            )
        except subprocess.CalledProcessError as error:
            raise InputError(f"{arguments[0]} exited with {error.returncode}") from None
        except subprocess.TimeoutExpired:
            raise InputError(f"{arguments[0]} took too long") from None

    return run


@contextmanager
def in_background(receiver: Receiver) -> Iterator[Receiver]:
    waiting: queue.SimpleQueue[Hit | None] = queue.SimpleQueue()

    def deliver() -> None:
        while alert := waiting.get():
            try:
                receiver(alert)
            except Exception as error:
                log.warning("The alert for %s was not delivered: %s.", alert.query, error)

    def offer(alert: Hit) -> None:
        if waiting.qsize() < BACKLOG:
            waiting.put(alert)
        else:
            log.warning("The alert for %s was dropped: %d are waiting for a slow receiver.", alert.query, BACKLOG)

    thread = threading.Thread(target=deliver, daemon=True)
    thread.start()
    try:
        yield offer
    finally:
        waiting.put(None)
        thread.join(FAREWELL_SECONDS)
        if thread.is_alive():
            log.warning("%d alerts were not delivered before the end; their words are in the index.", waiting.qsize())
