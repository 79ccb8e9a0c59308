# SPDX-License-Identifier: GPL-3.0-or-later
"""The process that `device.Device` starts: a stock source block, writing to the socket on stdin."""

import os
import signal
import socket
import sys
from importlib import import_module
from typing import NoReturn

from gnuradio import gr

from ..sparseais_python import _radios
from .device import GAIN, REFUSED, Request
from .radio import BATCH_S


def _exit(status: int, error: Exception) -> NoReturn:
    print("\n" + " ".join(str(error).split()), file=sys.stderr, flush=True)
    os._exit(status)


def main() -> None:
    request = Request.from_json(sys.argv[1])
    connection = socket.socket(fileno=sys.stdin.fileno())
    try:
        library = import_module(f".{request.library}", __package__)
        source, shape, opened = library.open_source(request.args, request.tuning)
    except (ValueError, ImportError) as error:
        _exit(REFUSED, error)
    except Exception as error:
        _exit(1, error)
    print("\n" + opened.to_line(), file=sys.stderr, flush=True)
    batch = round(shape.rate * BATCH_S)
    sample_bytes = source.output_signature().sizeof_stream_item(0)
    sink = _radios.frame_sink(connection.fileno(), *shape, sample_bytes, batch)
    # Uncaught, an exception from a driver ends the process; caught, it would hang the flowgraph.
    top = gr.top_block(catch_exceptions=False)
    for antenna in range(shape.antennas):
        source.set_min_output_buffer(antenna, 8 * batch)
        top.connect((source, antenna), (sink, antenna))
    top.start()
    try:
        while len(command := connection.recv(GAIN.size, socket.MSG_WAITALL)) == GAIN.size:
            library.change_gain(source, *GAIN.unpack(command))
    finally:
        # A driver that hangs must not outlive the station.
        signal.alarm(2)
        top.stop()
        top.wait()
        os._exit(0)


if __name__ == "__main__":
    main()
