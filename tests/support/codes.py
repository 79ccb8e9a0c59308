# SPDX-License-Identifier: GPL-3.0-or-later
"""Received bursts with their truth, and archives of them."""

import sqlite3
import time
from contextlib import closing
from functools import cache

import numpy as np
from gnuradio import sparseais
from gnuradio.sparseais.archive import ArchiveWriter, layout
from gnuradio.sparseais.sparse import encode


@cache
def received(ebn0_db, seconds=2, **scene):
    """Pairs of a one-slot burst as it was heard and its transmission. Do not change them."""
    usual = {"ships": 0, "load": 0.8, "carrier_spread_hz": 500, "message_types": [1]}
    made = sparseais.simulate(seconds=seconds, ebn0_db=ebn0_db, **(usual | scene))
    sent = {channel: [t for t in made.sent if t.channel == channel] for channel in "AB"}
    pairs = {}
    for burst in sparseais.receive(made.samples, 96e3):
        nearest = min(sent[burst.channel], key=lambda t: abs(t.toa_s - burst.toa_s))
        # What is left of a strong burst may come out as a failed one beside it.
        key = (nearest.channel, nearest.toa_s)
        if burst.crc_ok or key not in pairs:
            pairs[key] = (burst, nearest)
    return list(pairs.values())


def bursts(ebn0_db=20, **scene):
    return [sparseais.Burst(burst) for burst, _ in received(ebn0_db, **scene)]


def changed(burst, **fields):
    burst = sparseais.Burst(burst)
    for name, value in fields.items():
        setattr(burst, name, value)
    return burst


def unread(burst):
    """As if its CRC had failed."""
    return changed(burst, payload=b"", symbols=[], response=[])


def in_band_power(samples, hertz=5000):
    """Per sample, were the density flat."""
    spectrum = np.fft.fft(samples, norm="ortho")
    kept = abs(np.fft.fftfreq(len(samples), 1 / sparseais.Burst.sample_rate)) < hertz
    return np.mean(abs(spectrum[kept]) ** 2)


def write_archive(path, bursts, mode="faithful", station=None):
    writer = ArchiveWriter(path, station)
    writer.append([encode(burst, mode) for burst in bursts])
    writer.close()
    return path


def format_1_archive(path, codes):
    """As the first release wrote it. The codes use no dictionary."""
    with closing(sqlite3.connect(path)) as database, database:
        for statement in (*layout.UPGRADES[0], "PRAGMA user_version = 1"):
            database.execute(statement)
        database.execute("CREATE INDEX bursts_by_mmsi ON bursts (mmsi) WHERE mmsi IS NOT NULL")
        database.execute(f"CREATE INDEX bursts_by_time ON bursts ({layout.TIME})")
        database.execute("INSERT INTO runs VALUES (1, ?, NULL)", [time.time()])
        rows = ((1, None, code.data, *code.labels[: layout.FORMAT_1_LABELS]) for code in codes)
        insert = f"INSERT INTO bursts VALUES (NULL{', ?' * 11})"
        database.executemany(insert, ((layout.burst_checksum(*row), *row) for row in rows))
    return path


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
