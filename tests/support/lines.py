# SPDX-License-Identifier: GPL-3.0-or-later
"""Feeds sinks with bursts, and reads what they send on loopback."""

import socket
import time

import pmt
from gnuradio import gr
from gnuradio.pdu import pdu_remove

BURSTS = pmt.intern("bursts")


def burst(payload, channel="A", **keys):
    meta = pmt.to_pmt({"channel": channel, **keys})
    meta = pmt.dict_add(meta, pmt.intern("payload"), pmt.init_u8vector(len(payload), list(payload)))
    return pmt.cons(meta, pmt.init_c32vector(0, []))


def feed(sink, pdus):
    """Runs `sink` until it has dealt with all of `pdus`."""
    top = gr.top_block()
    # A block must be connected to something to run.
    idle = pdu_remove(pmt.intern("nothing"))
    top.msg_connect(idle, "pdus", sink, "bursts")
    for pdu in pdus:
        sink._post(BURSTS, pdu)
    for block in (sink, idle):
        block._post(pmt.intern("system"), pmt.cons(pmt.intern("done"), pmt.from_long(1)))
    top.run()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def udp_listener():
    listener = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    listener.bind(("127.0.0.1", 0))
    listener.settimeout(30)
    return listener


def connect(port):
    """Waits for the server to be up."""
    deadline = time.monotonic() + 30
    while True:
        try:
            return socket.create_connection(("127.0.0.1", port), timeout=30)
        except ConnectionRefusedError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.02)


def read_lines(client, count):
    with client.makefile("rb") as stream:
        return b"".join(stream.readline() for _ in range(count)).decode()
