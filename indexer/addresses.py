"""Telling streams from files, and naming a stream without its secrets."""

import os
import re

_URL = re.compile(r"([a-z][a-z0-9+.-]+)://(.*)", re.IGNORECASE | re.DOTALL)
_HARMLESS = re.compile(
    r"(channel|subtype|stream|camera|cam|profile|resolution|fps|action|listen)=[\w.]{1,10}", re.IGNORECASE
)
_SECRET_IN_PATH = re.compile(r"(?i)((?:user|pass|pwd|token|key|auth|sig|secret|session)\w*=)[^/]*")
_TOKEN = re.compile(
    r"(?=[\w%=+~-]*\d)(?=[\w%=+~-]*[a-zA-Z])[\w%=+~-]{16,}|(?=\w*[a-z])(?=\w*[A-Z])[a-zA-Z]{16,}|\d{16,}"
)
HIDDEN = "***"


def is_stream(source: str | os.PathLike[str]) -> bool:
    text = os.fspath(source)
    return bool(
        re.fullmatch(r"/dev/(video\d+|v4l/.+)", text) or (isinstance(source, str) and (text == "-" or _URL.match(text)))
    )


def without_secrets(address: str) -> str:
    """Whatever might be a secret goes: the login, most of the query, and key-like parts of the path."""
    if not (found := _URL.match(address)):
        return "stdin" if address == "-" else address
    scheme, rest = found[1].lower(), found[2]
    # People paste passwords with / ? # or @ unescaped, so the login ends at the last @ that is not in the query.
    if not re.match(r"[\w.\[\]-]+(:\d+)?(/[^@?]*)?\?[^@]*=[^@]*@", rest):
        rest = rest.rpartition("@")[2]
    place, _, query = rest.partition("#")[0].partition("?")
    host, slash, path = place.partition(" ")[0].partition("/")
    path = _TOKEN.sub(HIDDEN, _SECRET_IN_PATH.sub(rf"\1{HIDDEN}", path))
    if scheme.startswith("rtmp") and "/" in path:  # What follows the application's name is the stream key.
        path = f"{path.partition('/')[0]}/{HIDDEN}"
    kept = "&".join(filter(_HARMLESS.fullmatch, re.split("[&;]", query)))
    return f"{scheme}://{host}{slash}{path}{'?' * bool(kept)}{kept}"
