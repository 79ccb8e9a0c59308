# SPDX-License-Identifier: GPL-3.0-or-later
"""What goes into a hub, and what comes out."""

import math
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from ..sparseais_python import Code
from .centring import STRONG_DB, centring_s

_TOA_SIGMA_AT_0_DB_S = 4.34e-6
# Three years of samples: beyond it a double no longer holds an arrival to 5 m.
_LAST_TOA_S = 1e8


def _usual_toa_sigma_s(snr_db: float) -> float:
    """The standard error of a clean one-slot burst's arrival."""
    return _TOA_SIGMA_AT_0_DB_S * 10 ** (-min(max(snr_db, -20), 60) / 20)


class Site(NamedTuple):
    """A station, during one unbroken count of samples."""

    name: str
    #: Latitude and longitude, as the station states them.
    place: tuple[float, float] | None = None
    #: Anything that changes whenever `toa_s` starts again from zero.
    run: Hashable = 0


@dataclass(slots=True, eq=False)
class Hearing:
    """One transmission as one station heard it."""

    site: Site
    channel: str | None
    #: Empty if the CRC failed.
    payload: bytes
    #: On the station's own sample clock. None without timing, as from a feed of NMEA.
    toa_s: float | None = None
    toa_sigma_s: float = math.inf
    #: By the station's host; 0 without a clock.
    unix_time: float = 0.0
    freq_offset_hz: float = math.nan
    #: From an array: the bearing, its standard error, and a line of antennas' other candidate.
    bearing: tuple[float, float, float | None] | None = None
    #: The waveform and the other measurements.
    code: Code | None = None
    #: The arrival on the hub's clock, which the hub sets. Tied stations agree to about 0.3 ms.
    time_s: float = 0.0
    #: How far its station's tuner lies above the common scale, which the hub sets once it knows.
    tuner_hz: float = math.nan

    @classmethod
    def of(cls, code: Code, site: Site) -> Self:
        """Raises ValueError if the code is damaged."""
        burst = code.burst(samples=False)
        hearing = cls(site, code.channel, burst.payload, unix_time=burst.unix_time, code=code)
        if math.isfinite(snr_db := burst.snr_db) and abs(burst.toa_s) < _LAST_TOA_S:
            hearing.toa_s, sigma_s = burst.toa_s, burst.toa_sigma_s
            hearing.freq_offset_hz = burst.freq_offset_hz
            hearing.toa_sigma_s = sigma_s if 0 < sigma_s < 1 else _usual_toa_sigma_s(snr_db)
            if snr_db > STRONG_DB and hearing.payload:
                # A damaged waveform need not cost the message.
                with suppress(ValueError):
                    hearing.toa_s += centring_s(code.burst())
        match code.notes:
            case {"bearing_deg": float(degrees), "bearing_sigma_deg": float(sigma)} as notes:
                mirror = notes.get("mirror_bearing_deg")
                if not (isinstance(mirror, float) and abs(mirror) <= 360):
                    mirror = None
                if abs(degrees) <= 360 and 0 <= sigma < 90:
                    hearing.bearing = degrees, sigma, mirror
        return hearing


class Fix(NamedTuple):
    """Where a transmitter was, by its signals alone."""

    latitude: float
    longitude: float
    #: The root mean square of the distance from the truth.
    sigma_m: float


@dataclass(slots=True, eq=False)
class Transmission:
    """One burst on the air, with every station's hearing of it."""

    channel: str | None
    #: Empty while no station has decoded it.
    payload: bytes
    #: On the hub's clock: Unix time, if any station has that.
    time_s: float
    #: One for each station, those that failed the CRC too.
    hearings: list[Hearing] = field(default_factory=list)
    #: What a Combiner made of the hearings, if none of them was decoded.
    combined: Code | None = None
    #: The carrier, with the differences between the tuners taken out.
    freq_offset_hz: float | None = None
    fix: Fix | None = None
    #: "consistent", "mismatch" or "unknown".
    position_check: str = "unknown"

    @property
    def stations(self) -> list[str]:
        return sorted({hearing.site.name for hearing in self.hearings})

    @property
    def clearest(self) -> Hearing:
        """The hearing whose measurements stand for all."""
        return min(self.hearings, key=lambda each: (not each.payload, each.toa_sigma_s))
