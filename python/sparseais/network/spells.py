# SPDX-License-Identifier: GPL-3.0-or-later
"""When each run of each archive took place, even if its host's clock was wrong or absent."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median_low

from ..archive import Archive, Record
from ..outputs.fields import message_fields

# Of each run's reports, those with the least checksums are kept: others keep the same ones.
_LANDMARKS = 1000
_LEAST_SHARED = 3
# The hub itself copes with clocks that are closer.
_WRONG_S = 10.0


@dataclass(eq=False)
class Spell:
    """One run of one archive."""

    archive: Archive
    run: int
    station: str
    dated: bool
    #: By its own clock.
    first_s: float
    last_s: float
    last_id: int = 0
    #: What to add to that clock.
    shift_s: float = 0.0
    #: Reports that can only have been sent once, by checksum and payload, with their times.
    landmarks: dict[tuple[int, bytes], float] = field(default_factory=dict, repr=False)
    _ceiling: int = 1 << 32

    def note(self, record: Record, time_s: float) -> None:
        self.first_s, self.last_s = min(self.first_s, time_s), max(self.last_s, time_s)
        self.last_id = record.id
        payload = record.burst.payload
        if payload and (checksum := zlib.crc32(payload)) < self._ceiling:
            fields = message_fields(payload)
            if (fields.get("speed") or 0) >= 1 or (fields["type"] == 4 and fields["year"]):
                self.landmarks[checksum, payload] = time_s
            if len(self.landmarks) > 2 * _LANDMARKS:
                self.landmarks = dict(sorted(self.landmarks.items())[:_LANDMARKS])
                self._ceiling = max(self.landmarks)[0]


def own_time_s(record: Record) -> tuple[float, bool]:
    """And whether that is a date."""
    _, toa_s, unix_time, *_ = record.code.labels
    return unix_time or toa_s, bool(unix_time)


def find_spells(archives: Sequence[Archive]) -> list[Spell]:
    """Reads each archive through."""
    spells = [spell for archive in archives for spell in _spells_of(archive)]
    aheads = _aheads(spells)
    placed: set[Spell] = set()
    for root in sorted(spells, key=lambda spell: not spell.dated):
        if root in placed:
            continue
        group, ahead_s = [root], {root: 0.0}
        for spell in group:
            for other, more_s in aheads[spell].items():
                if other not in ahead_s:
                    ahead_s[other] = ahead_s[spell] + more_s
                    group.append(other)
        # The true date is that of most hosts.
        dates = [ahead_s[spell] for spell in group if spell.dated]
        common_s = median_low(dates) if dates else max(ahead_s.values()) + root.shift_s
        for spell in group:
            shift_s = common_s - ahead_s[spell]
            spell.shift_s = 0.0 if spell.dated and abs(shift_s) < _WRONG_S else shift_s
        placed.update(group)
    return spells


def _spells_of(archive: Archive) -> list[Spell]:
    spells: dict[int, Spell] = {}
    for record in archive.records():
        time_s, dated = own_time_s(record)
        if not (spell := spells.get(record.run)):
            spell = Spell(archive, record.run, record.code.station, dated, time_s, time_s)
            spells[record.run] = spell
        try:
            spell.note(record, time_s)
        except ValueError:
            continue
    # Undated runs follow one another, unless shared reports say otherwise.
    start_s = 0.0
    for spell in spells.values():
        if not spell.dated:
            spell.shift_s, start_s = start_s, start_s + spell.last_s + 6 * _WRONG_S
    return list(spells.values())


def _aheads(spells: Sequence[Spell]) -> dict[Spell, dict[Spell, float]]:
    """For two runs that share reports, how far the second's clock is ahead of the first's."""
    hearers = defaultdict(list)
    for spell in spells:
        for landmark, time_s in spell.landmarks.items():
            hearers[landmark].append((spell, time_s))
    differences = defaultdict(list)
    for heard in hearers.values():
        for (one, one_s), (other, other_s) in pairwise(heard):
            differences[one, other].append(other_s - one_s)
    aheads: dict[Spell, dict[Spell, float]] = defaultdict(dict)
    for (one, other), each_s in differences.items():
        ahead_s = median_low(each_s)
        agreeing = sum(abs(difference - ahead_s) < _WRONG_S for difference in each_s)
        if agreeing >= max(_LEAST_SHARED, len(each_s) / 2):
            aheads[one][other], aheads[other][one] = ahead_s, -ahead_s
    return aheads
