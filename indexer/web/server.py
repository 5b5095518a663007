"""Listening, and saying where."""

import ipaddress
import logging
import re
import secrets
import socket

import uvicorn

from indexer.errors import InputError
from indexer.index import Index
from indexer.web.app import create_app
from store import database

log = logging.getLogger(__name__)


def serve(index: Index, host: str, port: int, token: str | None, tiles: str | None) -> None:
    with database.reading(index.path):
        pass
    if token is not None and not re.fullmatch(r"[\w.~-]{8,}", token, re.ASCII):
        raise InputError("A token is 8 or more letters, digits, dots, dashes or underscores.")
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise InputError(f"Cannot listen on {host} port {port}: {cause}. Try another --host or --port.") from error
    with listener:
        address, port = listener.getsockname()[:2]
        bound = ipaddress.ip_address(address)
        token = token or (None if bound.is_loopback else secrets.token_urlsafe(24))
        app = create_app(index, token, tiles)
        name = socket.gethostname() if bound.is_unspecified else f"[{address}]" if bound.version == 6 else address
        log.info("Serving %s at http://%s:%d/%s", index.path, name, port, f"?token={token}" if token else "")
        # No access log: it would hold the token and every query.
        config = uvicorn.Config(app, log_level="warning", access_log=False, timeout_graceful_shutdown=2)
        uvicorn.Server(config).run([listener])
