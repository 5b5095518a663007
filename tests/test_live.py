"""Streams, against servers on loopback."""

import json
import signal
import socket
import ssl
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer, SimpleHTTPRequestHandler, ThreadingHTTPServer

import av
import pytest
from cameras import MEDIAMTX, Camera, ServedCamera, UdpCamera
from conftest import CLI
from footage import Caption, spans, write_clip

import indexer
from indexer.addresses import without_secrets
from indexer.live import connection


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


@contextmanager
def recording(index, address, **options):
    stop = threading.Event()
    with ThreadPoolExecutor() as threads:
        run = threads.submit(index.ingest, address, stop=stop, **options)
        try:
            yield
        finally:
            stop.set()
            run.result()


@pytest.mark.parametrize("protocol", ["tcp", "udp", "rtsp", "rtmp", "hls"])
def test_a_camera_that_is_paused_ended_and_restarted(tmp_path, index, spotter, protocol, caplog, monkeypatch):
    if protocol not in ("tcp", "udp") and not MEDIAMTX:
        pytest.skip("needs MediaMTX")
    monkeypatch.setattr(connection, "STALL_SECONDS", 3)
    own = {"tcp": Camera, "udp": UdpCamera}
    with own[protocol]() if protocol in own else ServedCamera(protocol, tmp_path) as camera:
        camera.word = "HARBOR"
        wait_for(lambda: camera.sent or protocol == "tcp")
        with recording(index, camera.address, spotter=spotter):
            wait_for(lambda: index.search("harbor"))
            camera.pause()
            wait_for(lambda: "Reconnecting" in caplog.text)
            camera.word = "MARKET"
            camera.resume()
            wait_for(lambda: index.search("market"))
            camera.end()
            camera.word = "FERRY"
            camera.start()
            wait_for(lambda: index.search("ferry"))
    assert list(dict.fromkeys(word.text for word in index.sightings())) == ["HARBOR", "MARKET", "FERRY"]
    assert "outage" in [reason for _, _, reason in index.sources()[0].gaps]
    assert "made-up" not in caplog.text + str(index.sources()) + str(index.sightings())
    assert b"made-up" not in index.path.read_bytes()


def test_history_is_bounded_only_when_asked(index, spotter):
    with Camera() as kept, Camera() as bounded:
        kept.word = bounded.word = "HARBOR"
        with (
            recording(index, kept.address, spotter=spotter),
            recording(index, bounded.address, spotter=spotter, keep=1),
        ):
            wait_for(lambda: len(index.search("harbor")) == 2)
            kept.word = bounded.word = "MARKET"
            wait_for(lambda: [hit.source for hit in index.search("harbor")] == [kept.address])
            assert len(index.search("market")) == 2


def test_under_load_frames_are_dropped_and_it_says_so(index, caplog, monkeypatch):
    spotter = indexer.Spotter()
    detect = spotter.model.detect
    monkeypatch.setattr(spotter.model, "detect", lambda *arguments: time.sleep(1.5) or detect(*arguments))
    with Camera() as camera, recording(index, camera.address, spotter=spotter, exhaustive=True):
        wait_for(lambda: "dropping frames" in caplog.text)
        camera.word = "MARKET"
        wait_for(lambda: index.search("market"))
    assert "overload" in [reason for _, _, reason in index.sources()[0].gaps]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_stalled_stream_can_be_stopped(index, capfd, how):
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # A background job inherits an ignored Ctrl-C.
    with (
        Camera() as camera,
        subprocess.Popen([*CLI, "ingest", camera.address, "--db", index.path], preexec_fn=heed) as process,
    ):
        camera.word = "HARBOR"
        try:
            wait_for(lambda: index.search("harbor"))
            camera.pause()
            process.send_signal(how)
            process.wait(5)
        finally:
            process.kill()
    assert index.search("harbor") and index.check() == []
    assert "Warning" not in capfd.readouterr().err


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
