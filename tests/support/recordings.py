# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes samples as other programs save them, and reads them back."""

import json
import struct
import tempfile
from pathlib import Path

import numpy as np
from gnuradio import blocks, gr, sparseais
from gnuradio.sparseais import cli


def pack(samples, datatype):
    """The bytes of `samples`, which are channels by time and within full scale."""
    samples = np.ascontiguousarray(np.asarray(samples).T)
    values = samples.astype(complex).view(float) if datatype[0] == "c" else samples.astype(float)
    kind, bits = datatype[1], int(datatype[2:].split("_")[0])
    order = ">" if datatype.endswith("_be") else "<"
    if kind != "f":
        half = 2 ** (bits - 1)
        values = np.rint(values * half + (half - 0.5) * (kind == "u"))
    if bits == 24:
        return values.astype("<i4").view("u1").reshape(-1, 4)[:, :3].tobytes()
    return values.astype(f"{order}{kind}{bits // 8}").tobytes()


def write_sigmf(stem, data, datatype="cf32_le", rate=96_000, captures=None, **core):
    header = {"datatype": datatype, "sample_rate": rate, "version": "1.2.0", **core}
    captures = [{"sample_start": 0, "frequency": 162e6}] if captures is None else captures

    def prefixed(entries):
        return {f"core:{key}": value for key, value in entries.items() if value is not None}

    metadata = {"global": prefixed(header), "captures": [prefixed(c) for c in captures]}
    Path(f"{stem}.sigmf-data").write_bytes(data)
    path = Path(f"{stem}.sigmf-meta")
    path.write_text(json.dumps(metadata | {"annotations": []}, indent=1))
    return path


def chunk(name, body):
    return name + struct.pack("<I", len(body)) + body + bytes(len(body) % 2)


def wav(data, rate=96_000, bits=16, sides=2, size=None, before=b"", after=b""):
    block = sides * bits // 8
    layout = chunk(b"fmt ", struct.pack("<HHIIHH", 1, sides, rate, rate * block, block, bits))
    samples = b"data" + struct.pack("<I", len(data) if size is None else size) + data
    return chunk(b"RIFF", b"WAVE" + layout + before + samples + after)


def play(path, **hints):
    """The source block, its samples (channels by time), and its tags."""
    source = sparseais.recording_source(path, **hints)
    make_sink = blocks.vector_sink_f if hints.get("audio") else blocks.vector_sink_c
    sinks = [make_sink() for _ in range(source.channels)]
    top = gr.top_block()
    for port, sink in enumerate(sinks):
        top.connect((source, port), sink)
    top.run()
    tags = [gr.tag_to_python(tag) for tag in sinks[0].tags()]
    return source, np.array([sink.data() for sink in sinks]), tags


def decode(*args):
    """The text that `sparseais decode` writes, without the cost of a process."""
    with tempfile.NamedTemporaryFile() as log:
        arguments = ["decode", *map(str, args), "--no-stdout", "--output", log.name]
        cli.sparseais.main(arguments, standalone_mode=False)
        return log.read().decode()


def records(text):
    return [json.loads(line) for line in text.splitlines()]
