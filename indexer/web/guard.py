"""Who may ask, and what a browser may do with the answers."""

import ipaddress
import re
import secrets
from dataclasses import dataclass

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from indexer.errors import InputError


def tile_origin(tiles: str) -> str:
    """The server of a tile address, as a content security policy names it."""
    found = re.fullmatch(r"(https?://)(\{s\}\.)?([\w.-]+(?::\d+)?)/\S*", tiles, re.ASCII)
    if not found or not all(f"{{{name}}}" in tiles for name in "zxy"):
        raise InputError("A tile server is an http:// or https:// address with {z}, {x} and {y} in it.")
    return f"{found[1]}{'*.' * bool(found[2])}{found[3]}"


def _is_local(host: str) -> bool:
    """Another site can point its own name at this machine, and the browser would then let it read our answers."""
    name = re.sub(r":\d+$", "", host).strip("[]").lower()
    try:
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False


@dataclass
class Guard:
    app: ASGIApp
    token: str | None
    tiles: str  # The one other origin that pictures may come from, or nothing.

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["Content-Security-Policy"] = (
                    f"default-src 'self'; img-src 'self' data: {self.tiles}; base-uri 'none'; frame-ancestors 'none'"
                )
                headers["Cross-Origin-Resource-Policy"] = "same-origin"
                headers["X-Content-Type-Options"] = "nosniff"
                headers["Referrer-Policy"] = "strict-origin"
                headers.setdefault("Cache-Control", "private, no-cache")
            await send(message)

        refusal = self._instead(Request(scope)) if scope["type"] == "http" else None
        await (refusal or self.app)(scope, receive, with_headers)

    def _instead(self, request: Request) -> Response | None:
        if request.headers.get("sec-fetch-site") in ("cross-site", "same-site") and request.scope["path"] != "/":
            return PlainTextResponse("Other sites may link to the page, but not ask for its data.", 403)
        if self.token is None:
            local = _is_local(request.headers.get("host", ""))
            return None if local else PlainTextResponse("Open this page as localhost, or serve it with --token.", 400)
        cookie = f"indexer-{request.scope['server'][1]}"  # Cookies ignore ports, and two servers have two tokens.
        if request.scope["path"] == "/" and self._is_token(request.query_params.get("token")):
            response = RedirectResponse(f"./?{request.url.remove_query_params('token').query}".rstrip("?"), 303)
            response.set_cookie(cookie, self.token, httponly=True, samesite="lax")
            return response
        given = request.headers.get("authorization", "").removeprefix("Bearer "), request.cookies.get(cookie)
        if any(map(self._is_token, given)):
            return None
        message = "This needs the token. Open the address that `indexer serve` printed."
        return PlainTextResponse(message, 401, {"WWW-Authenticate": "Bearer"})

    def _is_token(self, given: str | None) -> bool:
        return bool(given and self.token and secrets.compare_digest(given.encode(), self.token.encode()))
