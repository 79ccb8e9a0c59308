# SPDX-License-Identifier: GPL-3.0-or-later
"""The process that `device.Device` starts: a stock source block, writing to the socket on stdin."""

import math
import os
import signal
import socket
import sys
from importlib import import_module
from typing import Any, NoReturn

import numpy as np
import pmt
from gnuradio import gr
from numpy.typing import NDArray

from .device import FRAME, REFUSED, Request
from .radio import Shape

_BATCH_S = 0.02


class frame_sink(gr.sync_block):
    """After an overflow the stock blocks tag "rx_rate", and "rx_time" if there is a clock."""

    def __init__(self, connection: socket.socket, shape: Shape) -> None:
        super().__init__("frame_sink", [np.complex64] * shape.antennas, None)
        self._connection = connection
        self._shape = shape
        self._last_offset = 0
        self._last_time: tuple[int, float] | None = None
        self.batch = math.ceil(shape.rate * _BATCH_S)
        self.set_output_multiple(self.batch)

    def start(self) -> bool:
        self._send([], None)
        return True

    def work(self, inputs: list[NDArray[np.complex64]], _: Any) -> int:
        count, first = len(inputs[0]), self.nitems_read(0)
        marks: dict[int, tuple[int, float] | None] = {}
        for tag in self.get_tags_in_window(0, 0, count):
            key = pmt.symbol_to_string(tag.key)
            if key == "rx_time":
                marks[tag.offset] = pmt.to_python(tag.value)
            elif key == "rx_rate":
                marks.setdefault(tag.offset, None)
        start, gap_s = 0, None
        for offset in sorted(marks):
            self._send([samples[start : offset - first] for samples in inputs], gap_s)
            start, gap_s = offset - first, self._gap_before(offset, marks[offset])
        self._send([samples[start:] for samples in inputs], gap_s)
        return count

    def _gap_before(self, offset: int, time: tuple[int, float] | None) -> float | None:
        """Seconds missing before a tagged sample: None for none, and NaN if unknown."""
        last_offset, last_time = self._last_offset, self._last_time
        self._last_offset, self._last_time = offset, time
        if offset == 0:
            return None
        if time is None or last_time is None:
            return math.nan
        elapsed_s = (time[0] - last_time[0]) + (time[1] - last_time[1])
        missing = round(elapsed_s * self._shape.rate) - (offset - last_offset)
        if missing < 0:
            return math.nan
        return missing / self._shape.rate if missing else None

    def _send(self, streams: list[NDArray[np.complex64]], gap_s: float | None) -> None:
        count = len(streams[0]) if streams else 0
        try:
            self._connection.sendall(FRAME.pack(*self._shape, count, gap_s is not None, gap_s or 0))
            for samples in streams:
                self._connection.sendall(samples.data)
        except OSError:
            # The main thread sees the same, and stops the flowgraph.
            pass


def _exit(status: int, error: Exception) -> NoReturn:
    print("\n" + " ".join(str(error).split()), file=sys.stderr, flush=True)
    os._exit(status)


def main() -> None:
    request = Request.from_json(sys.argv[1])
    connection = socket.socket(fileno=sys.stdin.fileno())
    try:
        library = import_module(f".{request.library}", __package__)
        source, shape = library.open_source(request.args, request.tuning)
    except (ValueError, ImportError) as error:
        _exit(REFUSED, error)
    except Exception as error:
        _exit(1, error)
    sink = frame_sink(connection, shape)
    # Uncaught, an exception from a driver ends the process; caught, it would hang the flowgraph.
    top = gr.top_block(catch_exceptions=False)
    for antenna in range(shape.antennas):
        source.set_min_output_buffer(antenna, 8 * sink.batch)
        top.connect((source, antenna), (sink, antenna))
    top.start()
    try:
        connection.recv(1)
    finally:
        # A driver that hangs must not outlive the station.
        signal.alarm(2)
        top.stop()
        top.wait()
        os._exit(0)


if __name__ == "__main__":
    main()
