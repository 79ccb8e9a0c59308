# SPDX-License-Identifier: GPL-3.0-or-later
"""The paper's purpose, its AAPS: a vessel that finds itself by the AIS signals that it hears.

Base stations take turns to send. A station ashore hears them too, and so stands in for the paper's
common time. The vessel's clock is a free crystal, and its arrivals are measured from each form of
the waveform in turn.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pyais.messages import MessageType4

from ...network import Hearing, Hub, Site
from ...network.earth import LIGHT_M_S, Floats, Planes, to_degrees, to_points
from ...sparse import decode, demodulate, encode
from ...sparse.coding import MODES
from ...sparse.layout import SAMPLES_PER_BIT
from ...sparseais_python import Burst, frame_symbols, modulate

RAW = "raw"
EBN0_DB = 25
BASE_STATIONS, RING_M = 8, 20e3
SECONDS, SETTLING_S, PERIOD_S = 420, 60, 10
_VESSEL_PPM, _SHORE_SIGMA_M = 23.0, 30.0
# Twelve knots, on a turn of this radius.
_SPEED_M_S, _TURN_M = 6.2, 2500.0
_ORIGIN = 38.8, 121.6
# A sample has 8 bits each of I and Q.
_RAW_BYTES = 2


class Voyage(NamedTuple):
    """What one form of the waveform gave."""

    bytes_each: float
    decoded: float
    #: The root mean square of the arrivals' errors.
    arrival_m: float
    #: Metres east and north, as complex numbers, every PERIOD_S. NaN where there was no position.
    found: NDArray[np.complex128]
    true: NDArray[np.complex128]

    @property
    def errors_m(self) -> Floats:
        return np.asarray(np.abs(self.found - self.true))


class _Sent(NamedTuple):
    time_s: float
    payload: bytes
    #: By each station's own clock.
    ashore_s: float
    aboard_s: float
    #: Cut at a whole sample, so that only its waveform says when it came.
    burst: Burst


def masts() -> list[complex]:
    return [RING_M * 1j ** (4 * k / BASE_STATIONS) for k in range(BASE_STATIONS)]


def vessel_at(time_s: float) -> complex:
    return complex(4e3 + _TURN_M * np.exp(1j * _SPEED_M_S / _TURN_M * time_s))


def sail(seed: int) -> dict[str, Voyage]:
    sent = _transmissions(np.random.default_rng(seed))
    return {form: _voyage(sent, form) for form in (RAW, *MODES)}


def _point(place: complex) -> Floats:
    plane = Planes(to_points([_ORIGIN]))
    return np.asarray(plane.on_sea(np.array([[place.real, place.imag]]))[0])


def _transmissions(rng: np.random.Generator) -> list[_Sent]:
    points = [_point(place) for place in masts()]
    shore, noise_power = _point(0), SAMPLES_PER_BIT / 10 ** (EBN0_DB / 10)
    sent = []
    for number in range(SECONDS * BASE_STATIONS // PERIOD_S):
        time_s, mast = number * PERIOD_S / BASE_STATIONS, number * 3 % BASE_STATIONS
        north, east = to_degrees(points[mast])
        minute, second = divmod(int(time_s), 60)
        report = MessageType4.create(
            mmsi=4_130_000 + mast, lat=north, lon=east, minute=minute, second=second
        )
        payload = bytes(report.to_bytes()[0])
        ashore_m = np.linalg.norm(points[mast] - shore) + rng.normal(0, _SHORE_SIGMA_M)
        aboard_m = np.linalg.norm(points[mast] - _point(vessel_at(time_s)))
        aboard_s = float((time_s + aboard_m / LIGHT_M_S) * (1 + 1e-6 * _VESSEL_PPM))

        burst = Burst()
        burst.toa_s = round(aboard_s * burst.sample_rate) / burst.sample_rate
        late_bits = (aboard_s - burst.toa_s) * burst.sample_rate / SAMPLES_PER_BIT
        clean = modulate(frame_symbols(payload), delay_bits=late_bits)
        noise = rng.normal(0, np.sqrt(noise_power / 2), (len(clean), 2)) @ [1, 1j]
        burst.samples = clean * np.exp(2j * np.pi * rng.random()) + noise
        burst.noise_power, burst.snr_db = noise_power, EBN0_DB
        sent.append(_Sent(time_s, payload, time_s + float(ashore_m) / LIGHT_M_S, aboard_s, burst))
    return sent


def _voyage(sent: list[_Sent], form: str) -> Voyage:
    sizes, arrivals_s = np.array([_measure(each, form) for each in sent]).T
    errors_s = (arrivals_s - [each.aboard_s for each in sent])[np.isfinite(arrivals_s)]
    sigma_s = float(np.sqrt(np.mean(errors_s**2))) if len(errors_s) else np.nan
    found, true = np.array([*_navigate(sent, arrivals_s, sigma_s)]).T
    return Voyage(sizes.mean(), len(errors_s) / len(sent), sigma_s * LIGHT_M_S, found, true)


def _measure(sent: _Sent, form: str) -> tuple[int, float]:
    """The bytes that this form takes, and the arrival; NaN if the message is lost."""
    waveform, size = sent.burst, _RAW_BYTES * sent.burst.samples.size
    if form != RAW:
        code = encode(sent.burst, form)
        waveform, size = decode(code), len(code.data)
    heard = demodulate(waveform)[0]
    return size, heard.toa_s if heard.payload == sent.payload else np.nan


def _navigate(
    sent: list[_Sent], arrivals_s: Floats, sigma_s: float
) -> Iterator[tuple[complex, complex]]:
    """Where the vessel finds itself after each round of the base stations, and where it is."""
    hub, plane = Hub(hold_s=0), Planes(to_points([_ORIGIN]))
    shore, vessel = Site("shore", _ORIGIN), Site("vessel")
    shore_sigma_s = _SHORE_SIGMA_M / LIGHT_M_S
    for number, (each, toa_s) in enumerate(zip(sent, arrivals_s, strict=True), 1):
        hub.add(Hearing(shore, "A", each.payload, each.ashore_s, shore_sigma_s), each.time_s)
        if np.isfinite(toa_s):
            hub.add(Hearing(vessel, "A", each.payload, toa_s, sigma_s), each.time_s)
        if number % BASE_STATIONS:
            continue
        hub.flush()
        if each.time_s > SETTLING_S:
            place = next((s["surveyed"] for s in hub.survey() if s["name"] == vessel.name), None)
            east, north, _ = plane.local(to_points([[place[:2] if place else [np.nan] * 2]]))[0, 0]
            yield complex(east, north), vessel_at(each.time_s)
