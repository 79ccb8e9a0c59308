# SPDX-License-Identifier: GPL-3.0-or-later
"""The hub's core: hearings in, transmissions out. It has no thread, socket or clock of its own."""

import math
from typing import Any, Protocol

from ..errors import InputError
from ..sparseais_python import Code
from .carriers import SETTLED, common_carrier
from .fixing import Fixer
from .hearing import Hearing, Transmission
from .members import MAX_STATIONS, Member
from .merge import HOSTS_APART_S, Merger
from .past import MEMORY_S
from .status import describe
from .timebase import RoughClock, follow_hosts

#: How long a transmission waits for its other hearings, live and from files.
LIVE_HOLD_S = 1.25
FILE_HOLD_S = HOSTS_APART_S


class Combiner(Protocol):
    """Hears what no station heard alone. It gets every transmission, in order of time."""

    def learn(self, transmission: Transmission) -> None:
        """One that a station decoded."""

    def combine(self, transmission: Transmission) -> Code | None:
        """One that none decoded, with one hearing or more. Gives the decoded burst, if it can."""


class Hub:
    """`now` is the caller's clock, in seconds, and never runs back. Live, it is Unix time."""

    def __init__(self, hold_s: float = LIVE_HOLD_S, combiner: Combiner | None = None) -> None:
        #: Messages that have come out, and those of them that took the combiner.
        self.messages = self.combined = 0
        self._hold_s, self._combiner = hold_s, combiner
        self._merger = Merger(hold_s)
        self._members: dict[str, Member] = {}
        self._fixer = Fixer(self._members)
        self._now = -math.inf

    def add(self, hearing: Hearing, now: float) -> None:
        """Raises InputError for a station beyond MAX_STATIONS."""
        member = self._member_for(hearing, now)
        member.last_heard_s = now
        member.bursts += 1
        member.messages += bool(hearing.payload)
        if member.clock and hearing.toa_s is not None:
            hearing.time_s = member.clock.at(hearing.toa_s)
            if hearing.unix_time:
                member.clock.host_ahead_s = hearing.unix_time - hearing.time_s
        else:
            hearing.time_s = _first_guess(hearing, now)
        if member.tunings >= SETTLED:
            hearing.tuner_hz = member.tuner_hz
        self._merger.add(hearing, member, now)

    def advance(self, now: float) -> list[Transmission]:
        """The messages that are due. Call it a few times a second: it works on all at once."""
        clocks = [member.clock for member in self._members.values() if member.clock]
        follow_hosts(clocks, now - self._now)
        self._now = now
        messages = self._finish(self._merger.close(now))
        self._merger.age(now)
        self._fixer.surveyor.take_turn(list(self._members.values()), now)
        return messages

    def flush(self) -> list[Transmission]:
        """All that still waits, at the end."""
        return self._finish(self._merger.close(math.inf))

    def stations(self) -> list[dict[str, Any]]:
        """Each station's state, ready for JSON. Safe in any thread."""
        return describe(self._members.values(), self._fixer)

    def survey(self) -> list[dict[str, Any]]:
        """As `stations`, after each has been located afresh. Only in the thread that adds."""
        members = list(self._members.values())
        for member in members:
            self._fixer.surveyor.review(member, members)
        return self.stations()

    def _member_for(self, hearing: Hearing, now: float) -> Member:
        site = hearing.site
        if not (member := self._members.get(site.name)):
            if len(self._members) >= MAX_STATIONS:
                raise InputError(f"a hub takes at most {MAX_STATIONS:,} stations")
            member = self._members[site.name] = Member(site, len(self._members))
            self._fixer.surveyor.take_at_word(member)
        if site.run != member.site.run and member.clock:
            member.clock.untie()
            member.clock = None
            member.restarts += 1
            member.tunings = 0
            self._fixer.restart(member)
        stated, member.site = member.site.place, site
        if site.place != stated:
            self._fixer.surveyor.take_at_word(member)
        if not member.clock and hearing.toa_s is not None:
            member.clock = RoughClock(hearing.toa_s, _first_guess(hearing, now))
        return member

    def _finish(self, closed: list[Transmission]) -> list[Transmission]:
        for transmission in closed:
            if transmission.payload:
                transmission.freq_offset_hz = common_carrier(transmission, self._members)
                if self._combiner:
                    self._combiner.learn(transmission)
            elif self._combiner and (code := self._combiner.combine(transmission)):
                transmission.combined = code
                transmission.payload = code.burst(samples=False).payload
                if transmission.payload and self._merger.admit(transmission, self._now):
                    self.combined += 1
                else:
                    transmission.payload = b""
        messages = [transmission for transmission in closed if transmission.payload]
        self.messages += len(messages)
        self._fixer.locate(messages)
        return messages


def _first_guess(hearing: Hearing, now: float) -> float:
    """When it was heard: by its host, unless that cannot be right."""
    believable = hearing.unix_time and -HOSTS_APART_S < now - hearing.unix_time < MEMORY_S
    return hearing.unix_time if believable else now
