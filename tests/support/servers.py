# SPDX-License-Identifier: GPL-3.0-or-later
"""Servers on loopback for feeds to send to, and messages to send them."""

import getpass
import http.server
import shutil
import socket
import ssl
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from types import SimpleNamespace

import pyais
import pytest
from gnuradio import sparseais

from .lines import burst, connect, feed

MOSQUITTO = shutil.which("mosquitto") or shutil.which("mosquitto", path="/usr/sbin")


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def message(keys=None, **fields):
    """A burst's PDU, of type 1 unless `fields` say otherwise."""
    usual = {"type": 1, "mmsi": 244_000_001, "lat": 54, "lon": 7}
    ((payload, *_),) = sparseais.read_nmea("\n".join(pyais.encode_dict(usual | fields)))
    return burst(payload, **keys or {})


def run(outputs, pdus):
    for block in outputs.blocks:
        feed(block, pdus)


class LineServer:
    """Takes TCP clients one after another, and keeps their lines."""

    def __init__(self, port=0, context=None):
        self.listener = socket.create_server(("127.0.0.1", port))
        self.port = self.listener.getsockname()[1]
        self.lines, self.client = [], None
        self._thread = threading.Thread(target=self._serve, args=(context,), daemon=True)
        self._thread.start()

    def _serve(self, context):
        with suppress(OSError):
            while True:
                client, _ = self.listener.accept()
                with suppress(OSError):
                    self.client = context.wrap_socket(client, True) if context else client
                    with self.client, self.client.makefile("rb") as stream:
                        self.client.sendall(b"Welcome\r\n")
                        for line in stream:
                            self.lines.append(line.decode())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for each in filter(None, (self.listener, self.client)):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
        self._thread.join(30)
        self.listener.close()


@contextmanager
def web_server(answers=(), context=None):
    """Keeps what is posted. It gives `answers` in turn, and then 200."""
    posts, answers = [], list(answers)

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            posts.append(SimpleNamespace(path=self.path, headers=self.headers, body=body))
            self.send_response(answers.pop(0) if answers else 200)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        if context:
            server.socket = context.wrap_socket(server.socket, True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield SimpleNamespace(port=server.server_port, posts=posts)
        server.shutdown()


@contextmanager
def mosquitto(folder, port, *settings):
    # As root it would become another user, who cannot read the test's files.
    lines = [f"user {getpass.getuser()}", f"listener {port} 127.0.0.1", *settings]
    (config := folder / "mosquitto.conf").write_text("\n".join(lines) + "\n")
    with subprocess.Popen([MOSQUITTO, "-c", config], stderr=subprocess.DEVNULL) as broker:
        try:
            connect(port).close()
            yield
        finally:
            broker.terminate()


@pytest.fixture(scope="session")
def tls(tmp_path_factory):
    """A certificate for 127.0.0.1 that signs itself, and a server's context with it."""
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    folder = tmp_path_factory.mktemp("tls")
    cert, key = folder / "cert.pem", folder / "key.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key]
    subprocess.run(["openssl", *request.split(), *names], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(cert, key)
    return SimpleNamespace(cert=cert, key=key, context=context)
