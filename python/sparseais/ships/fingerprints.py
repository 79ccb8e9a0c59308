# SPDX-License-Identifier: GPL-3.0-or-later
"""Tells transmitters apart by carrier, modulation, timing and level.

A dongle's crystal drifts, and moves every carrier and arrival alike. So both are measured against
references that follow what all the ships have in common.
"""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from itertools import pairwise
from statistics import median
from typing import Any, NamedTuple

SLOT_S = 60 / 2250
#: Weaker bursts give h and BT too loosely.
LEAST_SNR_DB = 10
#: The most and the fewest of a ship's last clean reports that a fingerprint rests on.
WINDOW, FEWEST = 16, 4
#: Two transmitters on one MMSI must take this many turns, which a change of radio does not.
TURNS = 3
#: They must stand apart by this many times their own scatter.
SEPARATION = 10
#: The fewest MMSIs that make a fleet, and the fewest other radios that show what chance would do.
FLEET = 3
#: How often so close a fleet may arise by chance among the ships in range.
CHANCE = 2e-3
#: Fingerprints further apart in time are not compared: transmitters drift as they warm.
FRESH_S = 600
#: The share of each burst's surprise that is put down to the receiver.
REFERENCE_GAIN = 0.1


class Trait(NamedTuple):
    name: str
    #: Turns a difference into words.
    words: str
    scale: float
    #: One transmitter's averages agree within this, over and above the noise.
    alike: float
    #: One transmitter does not hop by this much from burst to burst.
    apart: float


# Real ships repeat their timing to some 30 us; the rest are the simulator's transmitters.
TRAITS = CARRIER, INDEX, FILTER, TIMING, LEVEL = (
    Trait("carrier", "{:.0f} Hz", 1, 3, 60),
    Trait("modulation index", "{:.3f}", 1, 0.002, 0.02),
    Trait("BT", "{:.2f}", 1, 0.01, 0.08),
    Trait("timing", "{:.0f} µs", 1e6, 15e-6, 300e-6),
    # Fading can do anything to a level, so it never parts two transmitters.
    Trait("level", "{:.1f} dB", 1, 0.5, math.inf),
)
_CARRIER, _TIMING, _LEVEL = map(TRAITS.index, (CARRIER, TIMING, LEVEL))
# Radios of one make share modulation and timing, so those count as one coincidence.
_INDEPENDENT = ((_CARRIER,), (1, 2, _TIMING), (_LEVEL,))
# A trait's density among other ships is taken over this many times the tolerance.
_NEIGHBOURHOOD = 6
_CROWD = 100


class Fingerprint:
    __slots__ = ("channels", "count", "errors", "means", "readings", "toa_s")

    def __init__(self) -> None:
        self.readings: list[tuple[float, ...]] = []
        self.channels = ""
        self.count, self.toa_s = 0, 0.0
        #: For each trait, once there are enough readings.
        self.means: Sequence[float] = ()
        self.errors: Sequence[float] = ()

    def summarise(self) -> None:
        columns = list(zip(*self.readings, strict=True))
        self.means = [sum(column) / len(column) for column in columns]
        self.errors = [_scatter(column) / math.sqrt(len(column)) for column in columns]

    def gaps(self, other: "Fingerprint") -> list[float]:
        """For each trait, in units of what one transmitter may show."""
        return [
            abs(mine - theirs) / (trait.alike + 2 * math.hypot(error, other_error))
            for trait, mine, theirs, error, other_error in zip(
                TRAITS, self.means, other.means, self.errors, other.errors, strict=True
            )
        ]


class Findings(NamedTuple):
    #: The evidence that two transmitters send this MMSI.
    clone: str | None = None
    #: The MMSIs that one transmitter sends, and the evidence.
    fleet: Sequence[int] = ()
    shared: str = ""


class Fingerprints:
    """Those of the ships that one receiver hears."""

    def __init__(self) -> None:
        self._prints: dict[int, Fingerprint] = {}
        self._tuner_hz = 0.0
        # The slot grid: one of its instants, and how fast it slides against the sample count.
        self._grid_s: float | None = None
        self._slides: deque[float] = deque(maxlen=63)
        self._slide = 0.0

    def hear(self, record: Mapping[str, Any]) -> Findings | None:
        """Takes a ship's own position report."""
        if record["snr_db"] < LEAST_SNR_DB or record.get("collided") or record.get("aided"):
            return None
        mmsi, toa_s = record["mmsi"], record["toa_s"]
        mine = self._prints.pop(mmsi, None) or Fingerprint()
        self._prints[mmsi] = mine
        if abs(toa_s - mine.toa_s) > FRESH_S and mine.count:
            mine = self._prints[mmsi] = Fingerprint()
        carrier, timing = self._referred(mine, record["freq_offset_hz"], toa_s)
        mine.toa_s = toa_s
        self._forget(toa_s)
        if timing is None:
            return None
        level = record.get("level_dbfs") or record["snr_db"]
        reading = (carrier, record.get("h") or 0, record.get("bt") or 0, timing, level)
        before = mine.readings[-1] if mine.readings else reading
        mine.readings = [*mine.readings[1 - WINDOW :], reading]
        mine.channels = mine.channels[1 - WINDOW :] + record["channel"]
        mine.count += 1
        hopped = any(abs(a - b) > t.apart for a, b, t in zip(before, reading, TRAITS, strict=True))
        if hopped and (evidence := _two_transmitters(mine)):
            return Findings(evidence)
        if mine.count % FEWEST == 0:
            mine.summarise()
            # The search reads every ship, so in a crowd each one starts it less often.
            period = WINDOW * min(1 + len(self._prints) // _CROWD, 4)
            if mine.count in (FEWEST, 2 * FEWEST, WINDOW) or mine.count % period == 0:
                return self._fleet_of(mmsi, mine)
        return None

    def _referred(
        self, mine: Fingerprint, carrier_hz: float, toa_s: float
    ) -> tuple[float, float | None]:
        """The carrier and the timing, less the receiver's drift. None until that is known."""
        if mine.toa_s and 1 < (since := toa_s - mine.toa_s) < 60:
            self._slides.append(math.remainder(since, SLOT_S) / since)
            if self._grid_s is None or mine.count % FEWEST == 0:
                self._slide = median(self._slides)
        if self._grid_s is None:
            if len(self._slides) < 2 * FEWEST:
                return carrier_hz, None
            self._grid_s = toa_s
        slot_s = SLOT_S * (1 + self._slide)
        timing = math.remainder(toa_s - self._grid_s, slot_s)
        self._grid_s = toa_s - timing
        carrier = carrier_hz - self._tuner_hz
        if mine.readings:
            usual = mine.means or mine.readings[-1]
            late = math.remainder(timing - usual[_TIMING], SLOT_S)
            timing = usual[_TIMING] + late
            if abs(late) < TIMING.apart:
                self._grid_s += REFERENCE_GAIN * late
            if abs(high := carrier - usual[_CARRIER]) < CARRIER.apart:
                self._tuner_hz += REFERENCE_GAIN * high
        return carrier, timing

    def _forget(self, toa_s: float) -> None:
        oldest = next(iter(self._prints))
        if abs(toa_s - self._prints[oldest].toa_s) > FRESH_S:
            del self._prints[oldest]

    def _fleet_of(self, mmsi: int, mine: Fingerprint) -> Findings | None:
        if not _is_steady(mine):
            return None
        carrier = mine.means[_CARRIER]
        known = {key: other for key, other in self._prints.items() if other.means}
        fleet = [
            key
            for key, other in known.items()
            if abs(other.means[_CARRIER] - carrier) < CARRIER.apart
            if max(mine.gaps(other)) < 1 and _is_steady(other)
        ]
        if len(fleet) < FLEET:
            return None
        others = [mine.gaps(other) for key, other in known.items() if key not in fleet]
        if _chance(len(fleet), others) > CHANCE:
            return None
        alike = ", ".join(
            f"{trait.name} within {trait.words.format(trait.scale * spread)}"
            for k, trait in enumerate(TRAITS)
            for spread in [_spread([known[key].means[k] for key in fleet])]
        )
        named = ", ".join(f"{key:09}" for key in sorted(fleet)[:5]) + ", ..." * (len(fleet) > 5)
        evidence = f"{len(fleet)} MMSIs ({named}) seem to come from one radio: {alike}."
        return Findings(None, fleet, evidence)


def _is_steady(print_: Fingerprint) -> bool:
    """A loose fingerprint would match anything."""
    return print_.errors[_CARRIER] < CARRIER.apart / 6


def _chance(size: int, others: list[list[float]]) -> float:
    """How many fleets of this size chance would make, given each other ship's gaps from it."""
    if sum(max(gaps[:_LEVEL]) > _NEIGHBOURHOOD for gaps in others) < FLEET:
        return 1
    share = 1.0
    for traits in _INDEPENDENT:
        gaps = [max(each[k] for k in traits) for each in others]
        near = (1 + sum(gap < _NEIGHBOURHOOD for gap in gaps)) / _NEIGHBOURHOOD ** len(traits)
        # Those just outside the tolerance count too, or the fleet's own fringe would vouch for it.
        share *= min(1, max(near, sum(gap < 1.5 for gap in gaps)) / len(others))
    ships = size + len(others)
    ways = math.lgamma(ships + 1) - math.lgamma(size) - math.lgamma(ships - size + 1)
    return math.exp(min(0, ways + (size - 1) * math.log(share)))


def _two_transmitters(mine: Fingerprint) -> str | None:
    if len(mine.readings) < 2 * FEWEST:
        return None
    columns = list(zip(*mine.readings, strict=True))
    for trait, column in zip(TRAITS, columns, strict=True):
        inner = sorted(column)[FEWEST - 1 : 1 - FEWEST]
        below, above = max(pairwise(inner), key=lambda pair: pair[1] - pair[0])
        if above - below < trait.apart:
            continue
        sides = [value > below for value in column]
        heard_on = set(zip(mine.channels, sides, strict=True))
        # One radio may well differ between its channels.
        on_one_channel = len(heard_on) > len(set(mine.channels))
        turns = sum(a != b for a, b in pairwise(sides))
        if on_one_channel and turns >= TURNS and _gap(trait, column, sides):
            told = (
                f"{each.name} by {each.words.format(each.scale * gap)}"
                for each, values in zip(TRAITS, columns, strict=True)
                if (gap := _gap(each, values, sides))
            )
            return f"Two transmitters take turns with this MMSI: they differ in {', '.join(told)}."
    return None


def _gap(trait: Trait, values: Sequence[float], sides: list[bool]) -> float:
    """Between the two sides' means; 0 unless it is beyond doubt."""
    groups = [[v for v, side in zip(values, sides, strict=True) if side == k] for k in (0, 1)]
    gap = abs(sum(groups[0]) / len(groups[0]) - sum(groups[1]) / len(groups[1]))
    scatter = max(map(_scatter, groups))
    return gap if scatter < trait.apart / 3 and gap > SEPARATION * max(scatter, trait.alike) else 0


def _scatter(values: Sequence[float]) -> float:
    mean = sum(values) / len(values)
    return math.sqrt(sum((value - mean) ** 2 for value in values) / (len(values) - 1))


def _spread(values: Sequence[float]) -> float:
    return max(values) - min(values)
