# SPDX-License-Identifier: GPL-3.0-or-later
"""Tells a ship that lies from a calibration that has stopped holding: who else disagrees?"""

from .calibration import Verdict

# This many ships in a row that bear the calibration out settle the doubts before them.
WITNESSES = 2
# This many in a row that do not end it, if half of them were honest until now.
DOUBTERS = 4
# So do this many that fit no bearing, whoever they are.
MISFITS = 12
MOST_REMEMBERED, MOST_DOUBTERS = 10_000, 100


class Trust:
    def __init__(self) -> None:
        self.honest: set[int] = set()
        self._liars: set[int] = set()
        #: Ships that went against the calibration since it was last borne out.
        self.doubters: dict[int, Verdict] = {}
        self._witnesses: set[int] = set()

    def hear(self, mmsi: int, verdict: Verdict) -> None:
        if verdict is Verdict.AGREES:
            self._liars.discard(mmsi)
            self.doubters.pop(mmsi, None)
            self._witnesses.add(mmsi)
            if len(self._witnesses) >= WITNESSES:
                self._settle()
            self.honest.add(mmsi)
        elif verdict is Verdict.MISFITS or (
            verdict is Verdict.CONTRADICTS and mmsi not in self._liars
        ):
            if len(self.doubters) < MOST_DOUBTERS:
                self.doubters[mmsi] = verdict
            self._witnesses.clear()

    def _settle(self) -> None:
        if len(self._liars) + len(self.honest) > MOST_REMEMBERED:
            self._liars.clear()
            self.honest.clear()
        self._liars.update(
            m for m, verdict in self.doubters.items() if verdict is Verdict.CONTRADICTS
        )
        self.honest.difference_update(self.doubters)
        self.doubters.clear()
        self._witnesses.clear()

    def in_doubt(self, shows_jumps: bool) -> bool:
        """A stranger that fits a bearing but not its claim is a liar, if jumps would not fit."""
        return any(
            not shows_jumps or mmsi in self.honest or verdict is Verdict.MISFITS
            for mmsi, verdict in self.doubters.items()
        )

    def is_lost(self) -> bool:
        turned = len(self.honest.intersection(self.doubters))
        misfits = sum(verdict is Verdict.MISFITS for verdict in self.doubters.values())
        return (len(self.doubters) >= DOUBTERS and turned >= DOUBTERS / 2) or misfits >= MISFITS

    def is_liar(self, mmsi: int | None) -> bool:
        return mmsi in self._liars
