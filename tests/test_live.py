"""Streams, against servers on loopback."""

import json
import socket
import ssl
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer, SimpleHTTPRequestHandler, ThreadingHTTPServer

import av
import pytest
from footage import Caption, spans, write_clip

import indexer
from indexer.addresses import without_secrets


def play(listener, clips):
    """Send each clip in real time to the next client, and hang up."""
    for clip in clips:
        with listener.accept()[0] as client, av.open(clip) as container, suppress(OSError):
            content, sent = clip.read_bytes(), 0
            for position in [packet.pos for packet in container.demux(video=0) if packet.size][1:] + [len(content)]:
                client.sendall(content[sent:position])
                sent = position
                time.sleep(1 / 25)


def wait_for(condition):
    deadline = time.monotonic() + 30
    while time.monotonic() < deadline:
        with suppress(indexer.StoreError):
            if found := condition():
                return found
        time.sleep(0.05)
    pytest.fail("timed out")


def test_a_stream_reconnects_alerts_and_keeps_its_secret(tmp_path, index, spotter, caplog):
    clips = [write_clip(tmp_path / f"{word}.ts", [Caption(word, 1, 3)], 4) for word in ("HARBOR", "MARKET")]
    alerts, posts, stop = [], [], threading.Event()

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        HTTPServer(("127.0.0.1", 0), Hook) as hook,
        ThreadPoolExecutor() as threads,
    ):
        threading.Thread(target=play, args=(listener, clips), daemon=True).start()
        threading.Thread(target=hook.handle_request, daemon=True).start()
        url = f"tcp://user:made-up%21@127.0.0.1:{listener.getsockname()[1]}"
        command = f'{sys.executable} -c \'open("{tmp_path}/alert", "w").write(input())\''
        run = threads.submit(
            index.watch,
            url,
            ["harbor"],
            alerts.append,
            f"http://127.0.0.1:{hook.server_port}/",
            command,
            spotter=spotter,
            stop=stop,
        )
        try:
            wait_for(lambda: index.search("market") and posts and (tmp_path / "alert").exists())
        finally:
            stop.set()
        run.result()
    first, second = index.sightings()
    assert spans([first]) == [("HARBOR", 1, 3)] and second.start > 4
    assert abs((datetime.now(UTC) - datetime.fromisoformat(first.time)).total_seconds()) < 60
    assert (
        [alert.text for alert in alerts]
        == [posts[0]["text"]]
        == [json.loads((tmp_path / "alert").read_text())["text"]]
        == ["HARBOR"]
    )
    assert "outage" in [reason for _, _, reason in index.sources()[0].gaps]
    index.save_frame(first, tmp_path / "snapshot.png")
    assert [word.text for word in spotter.spot(tmp_path / "snapshot.png")] == ["HARBOR"]
    assert "Reconnecting" in caplog.text and "made-up" not in caplog.text
    assert b"made-up" not in index.path.read_bytes()


def test_a_failing_address_keeps_its_secret(cli):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        result = cli("ingest", f"rtsp://user:made-up%21@127.0.0.1:{closed.getsockname()[1]}/cam?token=made-up")
    assert result.returncode == 2
    assert "refused" in result.stderr and "made-up" not in result.stderr


def test_certificates_are_checked_for_streams_and_their_segments(tmp_path, index, spotter, monkeypatch):
    write_clip(tmp_path / "clip.ts", [Caption("HARBOR", 1, 2)], 3)
    request = (
        "req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(["openssl", *request.split()], cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    files = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), files) as plain, ThreadingHTTPServer(("127.0.0.1", 0), files) as secure:
        secure.socket = context.wrap_socket(secure.socket, server_side=True)
        for server in (plain, secure):
            threading.Thread(target=server.serve_forever, daemon=True).start()
        clip, playlist = (
            f"https://127.0.0.1:{secure.server_port}/clip.ts",
            f"http://127.0.0.1:{plain.server_port}/a.m3u8",
        )
        (tmp_path / "a.m3u8").write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n{clip}\n#EXT-X-ENDLIST\n")
        for address in (clip, playlist):
            with pytest.raises(indexer.InputError, match="cannot be read"):
                index.ingest(address, spotter=spotter, end=3)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
        index.ingest(playlist, spotter=spotter)
        for server in (plain, secure):
            server.shutdown()
    assert spans(index.sightings()) == [("HARBOR", 1, 2)]


def test_standard_input(tmp_path, cli, index):
    with write_clip(tmp_path / "clip.ts", [Caption("HARBOR", 1, 2)], 3).open("rb") as clip:
        assert cli("ingest", "-", stdin=clip).returncode == 0
    assert spans(index.sightings()) == [("HARBOR", 1, 2)]


@pytest.mark.parametrize(
    ("address", "name"),
    [
        ("rtsp://admin:p/a#s@s@camera:554/live?channel=1&token=x", "rtsp://camera:554/live?channel=1"),
        ("rtsp://camera/user=admin&password=x&channel=1", "rtsp://camera/user=***"),
        ("https://camera/hls/0a1b2c3d4e5f6a7b8c/index.m3u8", "https://camera/hls/***/index.m3u8"),
        ("rtmp://camera/live/key", "rtmp://camera/live/***"),
    ],
)
def test_names_without_secrets(address, name):
    assert without_secrets(address) == name
