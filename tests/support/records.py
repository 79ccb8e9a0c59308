# SPDX-License-Identifier: GPL-3.0-or-later
"""Records for tests of the ships' model."""

from gnuradio.sparseais.ships import Ships

MEASURED = {"snr_db": 23.4, "freq_offset_hz": -324.0, "h": 0.5, "bt": 0.4, "channel": "A"}
DEGREES_PER_KM = 1 / 111.195


def record(time, mmsi=244_000_001, north_km=0.0, **fields):
    """A class A report from `north_km` north of 54 N 7 E."""
    usual = {"type": 1, "repeat": 0, "status": 0, "speed": 10.0, "course": 90.0, "lon": 7.0}
    return usual | {"toa_s": time, "mmsi": mmsi, "lat": 54 + north_km * DEGREES_PER_KM} | fields


def hear(*records, **options):
    ships = Ships(**options)
    for each in records:
        ships.hear(each)
    return ships


def alerts(*records):
    hear(*records)
    return [each["alerts"] for each in records]
