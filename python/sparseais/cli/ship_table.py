# SPDX-License-Identifier: GPL-3.0-or-later
"""The live table of ships that `listen` shows on a terminal."""

import time
from collections import Counter, deque
from dataclasses import dataclass, field
from threading import Lock
from typing import Any, Self

import pmt
from gnuradio import gr
from rich.console import Console
from rich.live import Live
from rich.text import Text

from ..flowgraph import Source
from ..locate.claims import read_position
from ..outputs.json_lines import message_fields
from ..station import Station
from .summary import CLIPPED_SHARE

FORGET_S = 1800
_RATE_SPAN_S = 60
_REDRAW_S = 0.9
_HZ_PER_PPM = 162
_HEADING_LINES = 4
# By message type.
_NAME_FIELDS = {5: "shipname", 19: "shipname", 21: "name", 24: "shipname"}


@dataclass
class Ship:
    mmsi: int
    name: str = ""
    messages: int = 0
    heard: float = 0
    position: tuple[float, float] | None = None
    #: The last burst's keys.
    burst: dict[str, Any] = field(default_factory=dict)
    mismatch: bool = False


class Harbour:
    """Who was heard lately. Times are seconds on any one clock."""

    def __init__(self) -> None:
        self._ships: dict[int, Ship] = {}
        self._lately: deque[tuple[float, int]] = deque()
        self._lock = Lock()

    def hear(self, burst: dict[str, Any], now: float) -> None:
        mmsi, payload = burst["mmsi"], bytes(burst["payload"])
        name_field = _NAME_FIELDS.get(payload[0] >> 2)
        name = name_field and message_fields(payload).get(name_field)
        position = read_position(payload)
        with self._lock:
            # Kept in the order last heard.
            ship = self._ships[mmsi] = self._ships.pop(mmsi, Ship(mmsi))
            self._lately.append((now, mmsi))
            ship.messages += 1
            ship.heard, ship.burst = now, burst
            ship.name = name or ship.name
            if position:
                ship.position = (position.latitude, position.longitude)
            if burst.get("position_check", "unknown") != "unknown":
                ship.mismatch = burst["position_check"] == "mismatch"
            self._forget(now)

    def recent(self, now: float) -> tuple[list[Ship], Counter[int]]:
        """The ships, last heard last, and each one's messages in the past minute."""
        with self._lock:
            self._forget(now)
            return list(self._ships.values()), Counter(mmsi for _, mmsi in self._lately)

    def _forget(self, now: float) -> None:
        while self._lately and self._lately[0][0] < now - _RATE_SPAN_S:
            self._lately.popleft()
        while self._ships and (oldest := next(iter(self._ships.values()))).heard < now - FORGET_S:
            del self._ships[oldest.mmsi]


class _Tap(gr.basic_block):
    def __init__(self, harbour: Harbour) -> None:
        super().__init__("ship_table", None, None)
        self._harbour = harbour
        self.message_port_register_in(pmt.intern("bursts"))
        self.set_msg_handler(pmt.intern("bursts"), self.on_burst)

    def on_burst(self, pdu: Any) -> None:
        burst = pmt.to_python(pmt.car(pdu))
        if "mmsi" in burst:
            self._harbour.hear(burst, time.monotonic())


def ship_lines(harbour: Harbour, now: float, rows: int, bearings: bool) -> list[Text]:
    """A heading and the ships heard last, by MMSI so that they keep their places."""
    ships, rates = harbour.recent(now)
    where = "Bearing  Position" if bearings else "Latitude Longitude".rjust(18)
    heading = f"MMSI      {'Name':20}  Msgs /min Eb/N0   ppm {where}   Age"
    lines = [Text(heading, "bold")]
    for ship in sorted(ships[max(len(ships) - rows, 0) :], key=lambda ship: ship.mmsi):
        burst = ship.burst
        level = f"{burst['snr_db']:5.1f} {burst['freq_offset_hz'] / _HZ_PER_PPM:+5.1f}"
        where = _bearing(ship) if bearings else _position(ship)
        # Text, not markup: a ship's name may hold brackets.
        line = (
            f"{ship.mmsi:09} {ship.name:20.20} {ship.messages:5} {rates[ship.mmsi]:4} {level} "
            f"{where} {_age(now - ship.heard):>5}"
        )
        lines.append(Text(line, "red" if ship.mismatch else ""))
    return lines


def _position(ship: Ship) -> str:
    return "{:8.4f} {:9.4f}".format(*ship.position) if ship.position else " " * 18


def _bearing(ship: Ship) -> str:
    bearing = ship.burst.get("bearing_deg")
    degrees = "" if bearing is None else f"{bearing:.1f}"
    return f"{degrees:>7} {'MISMATCH' if ship.mismatch else '':>9}"


def _age(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 100 else f"{seconds / 60:.0f} m"


class ShipTable:
    """Connect `tap` to the bursts, and call `draw` often, inside `with`."""

    def __init__(self, source: Source, station: Station | None) -> None:
        self._source = source
        self._bearings = bool(station and station.positions and len(source.outputs) > 1)
        self._harbour = Harbour()
        self.tap = _Tap(self._harbour)
        self._console = Console(stderr=True)
        self._live = Live(
            console=self._console, auto_refresh=False, redirect_stdout=False, redirect_stderr=False
        )
        self._drawn = 0.0

    def __enter__(self) -> Self:
        self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def say(self, line: str) -> None:
        self._console.print(Text(line))

    def draw(self, status: Any, trouble: str | None) -> None:
        now = time.monotonic()
        if now < self._drawn + _REDRAW_S:
            return
        self._drawn = now
        ships, rates = self._harbour.recent(now)
        facts = [f"{len(ships)} ships", f"{rates.total()} messages/min"]
        if status.ppm is not None and not self._source.audio:
            facts.append(f"{status.ppm:+.1f} ppm")
        mishaps = [f"{name}: {count}" for name, count in self._source.counters().items() if count]
        if status.clipped_share > CLIPPED_SHARE and not self._source.audio:
            trouble = trouble or "the input is clipping: lower the gain"
        lines = [
            Text.assemble((self._source.name, "bold"), "  ", ", ".join(facts)),
            Text(trouble or ", ".join(mishaps), "yellow"),
            *ship_lines(self._harbour, now, self._console.height - _HEADING_LINES, self._bearings),
        ]
        self._live.update(Text("\n", no_wrap=True, overflow="crop").join(lines), refresh=True)
