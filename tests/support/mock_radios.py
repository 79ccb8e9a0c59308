# SPDX-License-Identifier: GPL-3.0-or-later
"""Radios that exist only on loopback. Each hears noise in real time, and what `play` gives it."""

import json
import select
import socket
import struct
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

from .mock_tuner import Tuner

NOISE_RMS = 0.02
FREQ = 162_000_000


def to_bytes(samples, zero, scale):
    return np.clip(np.rint(samples.view(np.float32) * scale + zero), 0, 255).astype(np.uint8)


class MockRadio:
    """The air goes on whether or not a client is connected. `told` holds what clients set."""

    frame_s = 0.025

    def __init__(self, rate=288_000, antennas=1, split=False):
        self.rate, self.antennas = rate, antennas
        self.told = {}
        self.connections = 0
        self.frame = round(rate * self.frame_s)
        self._split = split
        self._rng = np.random.default_rng(1)
        noise = self._rng.normal(0, NOISE_RMS / 2**0.5, (antennas, 2 * (rate // 2 + self.frame)))
        self._noise = noise.astype(np.float32).view(np.complex64)
        self._began, self._began_unix = time.monotonic(), time.time()
        self._index = 0
        self._playing = []
        self._fault = None
        self._to_drop = 0
        self._closed = threading.Event()
        self._sockets = []
        self._ports = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._closed.set()
        for each in self._sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()

    def start(self):
        """Until now, connections are refused."""
        for listener, serve in self._ports:
            listener.listen()
            threading.Thread(target=self._accept, args=[listener, serve], daemon=True).start()
        return self

    def play(self, samples):
        """Puts samples on the air, and returns the Unix time of the first."""
        first = self._now() + 2 * self.frame
        self._playing.append((first, np.atleast_2d(samples)))
        return self._began_unix + first / self.rate

    def fail(self, fault):
        """In the middle of the next frame: "reset" the connection, or "stall" for good."""
        self._fault = fault

    def drop(self, frames):
        self._to_drop = frames

    def has_dropped(self):
        return not self._to_drop and self._now() > self._index - self.frame

    def has_played(self):
        ends = [first + samples.shape[1] for first, samples in self._playing]
        return bool(ends) and self._index > max(ends) + self.frame

    def _now(self):
        return round((time.monotonic() - self._began) * self.rate)

    def _listen_on_two_ports(self, serve_data, serve_control):
        while not self._ports:
            data, control = socket.socket(), socket.socket()
            self._sockets += [data, control]
            data.bind(("127.0.0.1", 0))
            self.port = data.getsockname()[1]
            with suppress(OSError):
                control.bind(("127.0.0.1", self.port + 1))
                self._ports = [(data, serve_data), (control, serve_control)]

    def _accept(self, listener, serve):
        def run(client):
            with suppress(OSError), client:
                serve(client)

        with suppress(OSError):
            while True:
                client, _ = listener.accept()
                self._sockets.append(client)
                threading.Thread(target=run, args=[client], daemon=True).start()

    def _frames(self):
        """Each frame when it is due: its samples, and how many frames were dropped before it."""
        self.connections += 1
        self._index = self._now()
        while True:
            dropped, self._to_drop = self._to_drop, 0
            first = self._index + dropped * self.frame
            self._index = first + self.frame
            if self._closed.wait(max(self._index - self._now(), 0) / self.rate):
                return
            at = self._rng.integers(self.rate // 2)
            samples = self._noise[:, at : at + self.frame].copy()
            for start, played in self._playing:
                low, high = max(first, start), min(self._index, start + played.shape[1])
                if low < high:
                    samples[:, low - first : high - first] += played[:, low - start : high - start]
            yield samples, dropped

    def _send(self, client, data):
        fault, self._fault = self._fault, None
        if fault:
            # An odd count of bytes, so that it ends inside a sample.
            client.sendall(data[: len(data) // 2 | 1])
            if fault == "stall":
                self._closed.wait()
            client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            raise ConnectionResetError
        cuts = [1, 6, *sorted(self._rng.integers(6, len(data), 3))] if self._split else []
        for low, high in zip([0, *cuts], [*cuts, len(data)], strict=True):
            client.sendall(data[low:high])
            if cuts:
                time.sleep(0.0005)


class MockDongle(MockRadio):
    """With `air_gain`, what it hears is scaled by that and goes through its tuner."""

    def __init__(self, tuner="R820T", air_gain=None, **options):
        super().__init__(**options)
        self.tuner = Tuner(tuner)
        self._air_gain = air_gain

    def _converted(self, samples, zero, scale):
        if self._air_gain:
            samples = self.tuner.output(samples * np.float32(self._air_gain), self.rate)
        return to_bytes(samples, zero, scale)


class MockRtlTcp(MockDongle):
    """`bias_tee` starts as rtl_tcp's -T leaves it."""

    def __init__(self, bias_tee=False, **options):
        super().__init__(**options)
        self.bias_tee = bias_tee
        self._bytes_to_lose = 0
        listener = socket.socket()
        listener.bind(("127.0.0.1", 0))
        self._sockets.append(listener)
        self._ports = [(listener, self._serve)]
        self.port = listener.getsockname()[1]
        self.name = f"rtl_tcp://127.0.0.1:{self.port}"

    def lose_a_byte(self):
        self._bytes_to_lose = 1

    def _serve(self, client):
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        client.sendall(struct.pack(">4sII", b"RTL0", self.tuner.number, len(self.tuner.steps)))
        self.told = {}
        for samples, _ in self._frames():
            self._obey(client)
            lost, self._bytes_to_lose = self._bytes_to_lose, 0
            self._send(client, self._converted(samples, 127.5, 127.5).tobytes()[lost:])

    def _obey(self, client):
        while select.select([client], [], [], 0)[0]:
            if len(command := client.recv(5, socket.MSG_WAITALL)) < 5:
                raise ConnectionResetError
            code, value = struct.unpack(">Bi", command)
            self.told[code] = value
            if code == 0x04:
                self.tuner.set_gain(value)
            elif code == 0x0E:
                self.bias_tee = bool(value)


def heimdall_frame(samples, rate, index=0, end_ms=0, kind=0, freq=FREQ, synced=1, noise_source=0):
    """Packed as a C compiler lays the DAQ's struct out, not by the offsets that the driver uses."""
    channels, length = samples.shape
    header = struct.pack(
        "@II16sIIIQQQIQIIQIII32IIIII192II",
        *(0x2BF7B95A, kind, b"kraken5", 0, channels, 0, freq, 2_400_000, rate, length, end_ms),
        *(index, index, 0, 3, 32, 0, *[0] * 32, synced, synced, 6, noise_source, *[0] * 192, 7),
    )
    return header + samples.astype(np.complex64).tobytes()


def suite_packet(samples, phase_state=4, noise_source=0, retuning=0, freq=FREQ):
    channels, length = samples.shape
    header = struct.pack(
        ">4s7I", b"MCHQ", channels, length, phase_state, noise_source, 0, 0, retuning
    )
    return (
        header + struct.pack("<ff", freq, 40.2) * channels + to_bytes(samples, 128, 127).tobytes()
    )


class MockKraken(MockRadio):
    """While `marks` is set, frames carry those header fields, but still hold what is played."""

    def __init__(self, rate=96_000, antennas=5, **options):
        super().__init__(rate, antennas, **options)
        self.marks = {}
        self.freq = 700_000_000
        self._listen_on_two_ports(self._serve, self._control)
        self.name = f"{self.scheme}://127.0.0.1:{self.port}"


class MockHeimdall(MockKraken):
    """Like iq_server.c, it `dies` if a client leaves while it owes that client a frame."""

    scheme = "kraken"
    frame_s = 0.05
    died = False
    farewell = None

    def _serve(self, client):
        if client.recv(1024) != b"streaming":
            return
        for frame in self._packed_frames():
            if select.select([client], [], [], 0)[0]:
                self.died = True
                return
            self._send(client, frame)
            # After a reset, the server's buffer still holds the last request.
            try:
                self.farewell = client.recv(1024)
            except ConnectionResetError:
                self.died = True
                raise
            if self.farewell != b"IQDownload":
                return

    def _packed_frames(self):
        # What the double buffer kept from an hour ago.
        for index in range(2):
            old = self._noise[:, : self.frame]
            yield heimdall_frame(old, self.rate, index, self._ms() - 3_600_000, 0, self.freq)
        index = 72_000
        for samples, dropped in self._frames():
            index += 1 + dropped
            fields = {"freq": self.freq, **self.marks}
            yield heimdall_frame(samples, self.rate, index, self._ms(), **fields)

    def _ms(self):
        return round(1000 * (self._began_unix + self._index / self.rate))

    def _control(self, client):
        while (message := client.recv(128, socket.MSG_WAITALL))[:4] not in (b"", b"EXIT"):
            if message.startswith(b"FREQ"):
                self.told["freq"] = self.freq = struct.unpack_from("<Q", message, 4)[0]
            elif message.startswith(b"GAIN"):
                self.told["gain"] = struct.unpack_from(f"<{self.antennas}I", message, 4)
            elif message.startswith(b"AGC "):
                self.told["gain"] = "auto"
            client.sendall(b"FNSD" + bytes(124))


class MockKrakenSuite(MockKraken):
    """Like tcp_data_server.cpp, it drops a client if a packet does not fit its `send_buffer`."""

    scheme = "kraken2"
    send_buffer = 1 << 22

    def _serve(self, client):
        for samples, _ in self._frames():
            packet = suite_packet(samples, **{"freq": self.freq, **self.marks})
            self._send(client, packet[: self.send_buffer])
            if len(packet) > self.send_buffer:
                return

    def _control(self, client):
        settings = {"center_freq": self.freq, "gain": 49.6, "sample_rate": self.rate}
        report = json.dumps({"settings": settings}).encode() + b"\n"
        client.sendall(report)
        for line in client.makefile("rb"):
            command = json.loads(line)
            name = command["command"].removeprefix("set_")
            self.told[name] = command[name]
            self.freq = self.told.get("frequency", self.freq)
            client.sendall(report + b'{"status":"success"}\n')


class MockDevice(MockDongle):
    """The hardware behind mock_soapy.cc and the USRP stand-in, which find it at `path`."""

    BUSY, FORBIDDEN = -6, -3

    def __init__(self, name="rtlsdr", **options):
        super().__init__(**options)
        self.name = name
        self.refusal = None
        self.calls = []
        #: What librtlsdr prints as it opens the dongle.
        self.banner = f"Found Rafael Micro {self.tuner.name} tuner"
        self._folder = tempfile.TemporaryDirectory()
        self.path = str(Path(self._folder.name, "device"))
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(self.path)
        self._sockets.append(listener)
        self._ports = [(listener, self._serve)]

    def __exit__(self, *_):
        super().__exit__()
        self._folder.cleanup()

    def _serve(self, client):
        client.sendall(struct.pack("i", self.refusal or self.antennas))
        with client.makefile("rb", buffering=0) as lines:
            if self._obey(client, lines):
                self._stream(client, lines)

    def _obey(self, client, lines):
        """Returns whether the stream starts, rather than that the driver has left."""
        for line in lines:
            key, _, value = line.decode().strip().partition(" ")
            self.told[key] = value
            self.calls.append(key)
            if key == "which_tuner":
                client.sendall(
                    struct.pack("8s120s", self.tuner.name.encode(), self.banner.encode())
                )
            elif key == "tuner_tenths":
                self.tuner.set_gain(round(float(value)))
            elif key == "stream":
                return True
        return False

    def _stream(self, client, lines):
        def obey():
            with suppress(OSError, ValueError):
                self._obey(client, lines)

        threading.Thread(target=obey, daemon=True).start()
        tick = 0
        for samples, dropped in self._frames():
            tick += dropped * self.frame
            count = self.frame
            if self._fault == "crash":
                self._fault, count = None, -1
            header = struct.pack("qii", tick, count, dropped)
            if self.told["stream"] == "CS8":
                samples = self._converted(samples, 127.4, 128) ^ np.uint8(0x80)
            self._send(client, header + samples.tobytes())
            tick += self.frame


class MockTransmitter(MockDevice):
    """A transmitter that is cabled to a mock radio."""

    def __init__(self, radio):
        super().__init__(rate=radio.rate)
        self._radio = radio
        kind = "usrp:" if radio.name.startswith("usrp") else "soapy:driver=mock,"
        self.name = f"{kind}socket={self.path},rate={radio.rate}"

    def _stream(self, client, lines):
        self._radio.play(np.frombuffer(lines.read(), np.complex64))


MOCKS = {
    "rtlsdr": lambda **options: MockDevice("rtlsdr", **options),
    "soapy": lambda **options: MockDevice("soapy:driver=mock", rate=96_000, antennas=4, **options),
    "usrp": lambda **options: MockDevice("usrp:type=b200", rate=96_000, antennas=2, **options),
    "rtl_tcp": MockRtlTcp,
    "kraken": MockHeimdall,
    "kraken2": MockKrakenSuite,
}
