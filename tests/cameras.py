"""Live cameras on loopback that can be paused, ended and restarted. RTSP, RTMP and HLS come from MediaMTX."""

import shutil
import signal
import socket
import subprocess
import threading
import time
from contextlib import suppress
from fractions import Fraction
from itertools import count

import av
from footage import SIZE, Caption, picture

MEDIAMTX = shutil.which("mediamtx")
RATE = 10


def free_port(kind=socket.SOCK_STREAM):
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Camera:
    """It films `word`, and notes in `sent` when each word first went out. This one serves MPEG-TS over TCP."""

    def __init__(self, ground=None):
        self.word, self.ground, self.sent, self.port = "", ground, {}, free_port()
        self.address = f"tcp://127.0.0.1:{self.port}"
        self.running, self.ended = threading.Event(), threading.Event()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.end()

    def start(self):
        self.ended.clear()
        self.running.set()
        self.listen()
        self.thread = threading.Thread(target=self.broadcast, daemon=True)
        self.thread.start()

    def listen(self):
        self.listener = socket.create_server(("127.0.0.1", self.port))
        self.listener.settimeout(0.1)

    def pause(self):
        self.running.clear()

    def resume(self):
        self.running.set()

    def end(self):
        self.ended.set()
        self.resume()
        self.thread.join()

    def broadcast(self):
        with self.listener:
            while not self.ended.is_set():
                with suppress(OSError, av.FFmpegError), self.listener.accept()[0] as client:
                    self.film(client.makefile("wb", buffering=0), "mpegts")

    def film(self, target, format, **options):
        with av.open(target, "w", format, container_options={"flush_packets": "1", **options}) as output:
            settings = {"preset": "ultrafast", "tune": "zerolatency", "g": str(RATE)}
            stream, began = (
                output.add_stream("libx264", RATE, settings, width=SIZE[0], height=SIZE[1]),
                time.monotonic(),
            )
            for number in count():
                self.running.wait()
                if self.ended.wait(max(0, began + number / RATE - time.monotonic())):
                    return
                if time.monotonic() - began - number / RATE < 1:  # A camera does not film its pauses afterwards.
                    frame = av.VideoFrame.from_image(
                        picture([Caption(word := self.word)], number / RATE, SIZE, self.ground)
                    )
                    frame.pts, frame.time_base = number, Fraction(1, RATE)
                    output.mux(stream.encode(frame))
                    self.sent.setdefault(word, time.monotonic())


class UdpCamera(Camera):
    def __init__(self):
        super().__init__()
        self.address = f"udp://127.0.0.1:{free_port(socket.SOCK_DGRAM)}"

    def listen(self):
        pass

    def broadcast(self):
        self.film(f"{self.address}?pkt_size=1316", "mpegts")


class ServedCamera(Camera):
    """It publishes to a server, which needs a password from those who watch."""

    def __init__(self, protocol, folder, ground=None):
        super().__init__(ground)
        self.folder, ports = folder, {"rtsp": self.port, "rtmp": free_port(), "hls": free_port()}
        self.address = {
            "rtsp": "rtsp://user:made-up%21@127.0.0.1:{rtsp}/cam",
            "rtmp": "rtmp://127.0.0.1:{rtmp}/cam?user=user&pass=made-up!",
            "hls": "http://user:made-up%21@127.0.0.1:{hls}/cam/index.m3u8",
        }[protocol].format(**ports)
        lines = [f"{name}Address: 127.0.0.1:{port}" for name, port in ports.items()]
        lines += ["rtspTransports: [tcp]", "webrtc: false", "srt: false", "hlsVariant: mpegts", "hlsAlwaysRemux: true"]
        lines += ["readTimeout: 60s", "paths: {cam: {}}", "authInternalUsers:"]
        lines += ["- {user: any, permissions: [{action: publish}]}"]
        lines += ["- {user: user, pass: 'made-up!', permissions: [{action: read}]}"]
        (folder / "mediamtx.yml").write_text("\n".join(lines))

    def listen(self):
        self.server = subprocess.Popen([MEDIAMTX], cwd=self.folder, stdout=subprocess.DEVNULL)

    def pause(self):
        super().pause()
        self.server.send_signal(signal.SIGSTOP)

    def resume(self):
        self.server.send_signal(signal.SIGCONT)
        super().resume()

    def end(self):
        super().end()
        self.server.kill()
        self.server.wait()

    def broadcast(self):
        while not self.ended.wait(0.1):
            with suppress(OSError, av.FFmpegError):
                self.film(f"rtsp://127.0.0.1:{self.port}/cam", "rtsp", rtsp_transport="tcp")
