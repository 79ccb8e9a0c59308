# SPDX-License-Identifier: GPL-3.0-or-later
"""Tells a ship that lies from a calibration that has stopped holding: who else disagrees?"""

from collections.abc import Mapping

from .calibration import Calibration
from .geometry import turn
from .readings import Reading, Verdict
from .sightings import Sighting

# This many ships in a row that bear the calibration out settle the doubts before them.
WITNESSES = 2
# This many in a row that do not end it, if half of them were honest until now.
DOUBTERS = 4
# So do this many that fit no bearing, whoever they are.
MISFITS = 12
MOST_REMEMBERED, MOST_DOUBTERS = 10_000, 100


class Trust:
    """`honest` holds the bearings of the ships that the calibration rests on."""

    def __init__(self, honest: Mapping[int, float] | None = None) -> None:
        self._honest = set(honest or ())
        self._liars: set[int] = set()
        #: Ships that went against the calibration since it was last borne out.
        self.doubters: dict[int, Verdict] = {}
        self._witnesses: set[int] = set()
        #: Where each ship's last position report came from, before and after it was borne out.
        self._unsettled_deg: dict[int, float | None] = {}
        self._bearings_deg: dict[int, float | None] = dict(honest or {})
        self._heard_behind = False

    def hear(self, sighting: Sighting, reading: Reading) -> None:
        mmsi, verdict = sighting.mmsi, reading.verdict
        # What is left of another burst can spoil a response by itself.
        if mmsi is None or (sighting.collided and verdict is Verdict.MISFITS):
            return
        if _places_itself(sighting, reading) and len(self._unsettled_deg) < MOST_REMEMBERED:
            self._unsettled_deg[mmsi] = reading.bearing_deg
        if verdict is Verdict.BEHIND:
            self._heard_behind = True
            self._bearings_deg.pop(mmsi, None)
        elif verdict is Verdict.AGREES:
            self._liars.discard(mmsi)
            self.doubters.pop(mmsi, None)
            self._witnesses.add(mmsi)
            if len(self._witnesses) >= WITNESSES:
                self._settle()
            self._honest.add(mmsi)
        elif verdict is Verdict.MISFITS or (
            verdict is Verdict.CONTRADICTS and mmsi not in self._liars
        ):
            if len(self.doubters) < MOST_DOUBTERS:
                self.doubters[mmsi] = verdict
            self._witnesses.clear()

    def _settle(self) -> None:
        if max(len(self._liars) + len(self._honest), len(self._bearings_deg)) > MOST_REMEMBERED:
            self._liars.clear()
            self._honest.clear()
            self._bearings_deg.clear()
        self._bearings_deg.update(self._unsettled_deg)
        self._unsettled_deg.clear()
        self._liars.update(
            m for m, verdict in self.doubters.items() if verdict is Verdict.CONTRADICTS
        )
        self._honest.difference_update(self.doubters)
        self.doubters.clear()
        self._witnesses.clear()

    def may_have_jumped(
        self, calibration: Calibration, sighting: Sighting, reading: Reading
    ) -> bool:
        """Whether the phases may have jumped before a burst that bears out no claim."""
        if not calibration.shows_jumps:
            return bool(self.doubters) or not self._is_where_it_was(sighting, reading)
        # A stranger that fits a bearing but not its claim is a liar, since a jump would not fit.
        return any(
            mmsi in self._honest or verdict is Verdict.MISFITS
            for mmsi, verdict in self.doubters.items()
        )

    def may_be_mirrored(
        self, calibration: Calibration, sighting: Sighting, reading: Reading
    ) -> bool:
        """Whether the burst may have come from behind a line."""
        if calibration.geometry.broadside_deg is None or _places_itself(sighting, reading):
            return False
        if sighting.mmsi is None:
            return self._heard_behind
        return not self._is_where_it_was(sighting, reading)

    def _is_where_it_was(self, sighting: Sighting, reading: Reading) -> bool:
        before = None if sighting.mmsi is None else self._bearings_deg.get(sighting.mmsi)
        if before is None or reading.bearing_deg is None or reading.sigma_deg is None:
            return False
        return abs(turn(reading.bearing_deg - before)) < 4 * reading.sigma_deg + 1

    def is_lost(self) -> bool:
        turned = len(self._honest.intersection(self.doubters))
        misfits = sum(verdict is Verdict.MISFITS for verdict in self.doubters.values())
        return (len(self.doubters) >= DOUBTERS and turned >= DOUBTERS / 2) or misfits >= MISFITS

    def is_liar(self, mmsi: int | None) -> bool:
        return mmsi in self._liars


def _places_itself(sighting: Sighting, reading: Reading) -> bool:
    return reading.verdict is Verdict.AGREES or bool(sighting.claim and sighting.claim.binding)
