"""The other ends, all on loopback: a real broker, a webhook's receiver, and a stand-in for a UR controller."""

import json
import os
import shutil
import socket
import socketserver
import struct
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from paho.mqtt.client import CallbackAPIVersion, Client

HOST = "127.0.0.1"


def until(condition, *, within_s=60):
    """The condition's first true value. The deadline only keeps a failure from hanging."""
    deadline = time.monotonic() + within_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.02)
    return value


def free_port():
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


def program(name):
    return shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin") or pytest.fail(
        f"{name} is not on PATH. Run tests/install-programs, as make test does."
    )


def _answers(port):
    with suppress(OSError), socket.create_connection((HOST, port)):
        return True


class Broker:
    def __init__(self, folder, settings="allow_anonymous true"):
        self.port, self._file = free_port(), folder / "mosquitto.conf"
        # As root it would change to a user who can't read the test's files.
        self._file.write_text(f"user root\nlistener {self.port} {HOST}\nset_tcp_nodelay true\n{settings}\n")

    def start(self):
        self._process = subprocess.Popen([program("mosquitto"), "-c", self._file], stderr=subprocess.DEVNULL)
        until(lambda: _answers(self.port))
        return self

    def stop(self, *_):
        self._process.kill()
        self._process.wait()

    __enter__, __exit__ = start, stop

    def url(self, topic):
        return f"mqtt://{HOST}:{self.port}/{topic}"

    @contextmanager
    def client(self, *, session="", on_message=None):
        client = Client(CallbackAPIVersion.VERSION2, session, clean_session=not session)
        client.on_message = on_message
        client.connect(HOST, self.port)
        client.loop_start()
        try:
            yield client
        finally:
            client.disconnect()
            client.loop_stop()

    def publish(self, topic, payloads):
        with self.client() as client:
            for sent in [client.publish(topic, payload, qos=1) for payload in payloads]:
                sent.wait_for_publish(60)


class _Restartable:
    def __init__(self):
        self.port = free_port()

    def start(self):
        self._server = self._make()
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def stop(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()


class Hook(_Restartable):
    def __init__(self):
        super().__init__()
        self.url, self.notices, self.headers, self.refusals = f"http://{HOST}:{self.port}/hook", [], [], []

    def _make(self):
        hook = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                notice = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                status = hook.refusals.pop() if hook.refusals else 204
                if status == 204:
                    hook.headers.append(self.headers)
                    hook.notices.append(notice)
                self.send_response(status)
                self.send_header("Location", hook.url)
                self.end_headers()

            def log_message(self, *_):
                pass

        return ThreadingHTTPServer((HOST, self.port), Handler)


class Controller(_Restartable):
    """Answers RTDE's set-up, and then sends every row of ``frame`` at once. Its columns are named as in a UR log."""

    def __init__(self, frame, *, major=3):
        super().__init__()
        self.frame, self.major, self.received, self.extra, self._connections = frame, major, [], b"", []

    @staticmethod
    def package(kind, payload):
        return struct.pack(">HB", 3 + len(payload), ord(kind)) + payload

    def stop(self, *_):
        self._server.shutdown()
        while self._connections:
            with suppress(OSError):
                self._connections.pop().shutdown(socket.SHUT_RDWR)
        self._server.server_close()

    def _make(self):
        controller = self

        class Handler(socketserver.StreamRequestHandler):
            def handle(self):
                controller._connections.append(self.connection)
                with suppress(OSError):
                    controller._talk(self.rfile, self.wfile)

        class Server(socketserver.ThreadingTCPServer):
            allow_reuse_address = daemon_threads = True

        return Server((HOST, self.port), Handler)

    def _talk(self, incoming, outgoing):
        fields = []
        while header := incoming.read(3):
            kind, payload = chr(header[2]), incoming.read(int.from_bytes(header[:2]) - 3)
            self.received.append(header + payload)
            if kind == "V":
                answer = self.package("V", bytes([payload == b"\x00\x02"]))
            elif kind == "v":
                answer = self.package("M", b"\x05hello\x04test\x03")
                answer += self.package("v", struct.pack(">4I", self.major, 15, 8, 106339))
            elif kind == "O":
                names = payload[8:].decode().split(",")
                fields = [[c for c in self.frame if name in (c, c.rpartition("_")[0])] for name in names]
                types = {0: "NOT_FOUND", 1: "DOUBLE", 3: "VECTOR3D", 6: "VECTOR6D"}
                answer = self.package("O", b"\x01" + ",".join(types[len(field)] for field in fields).encode())
            else:
                assert kind == "S"
                rows = self.frame[[column for field in fields for column in field]].to_numpy().astype(">f8")
                answer = self.package("S", b"\x01") + self.extra
                answer += b"".join(self.package("U", b"\x01" + row.tobytes()) for row in rows)
            outgoing.write(answer)
