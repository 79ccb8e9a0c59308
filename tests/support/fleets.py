# SPDX-License-Identifier: GPL-3.0-or-later
"""Simulated transmitters with habits of their own, some of which share an MMSI or a radio."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from gnuradio import sparseais
from gnuradio.sparseais.archive.messages import keys_of
from gnuradio.sparseais.outputs.records import record_of
from gnuradio.sparseais.ships import Ships

from .sentences import encoded

SLOT_S = 60 / 2250
FIRST_MMSI = 244_000_000


@dataclass
class Air:
    """Spreads are standard deviations among radios."""

    seed: int = 1
    ships: int = 30
    reports: int = 16
    clones: int = 2
    fleet: int = 4
    carrier_hz: float = 200
    h: float = 0.015
    bt: float = 0.03
    timing_s: float = 120e-6
    levels_db: tuple[float, float] = (12, 35)
    #: The receiver's crystal, and how far it drifts during the scene.
    ppm: float = 20
    drift_ppm: float = 1

    def forged(self):
        return {
            "clone": {FIRST_MMSI + k for k in range(self.clones)},
            "shared_transmitter": {FIRST_MMSI + self.ships + k for k in range(self.fleet)},
        }

    def script(self):
        rng = np.random.default_rng(self.seed)

        def radio():
            spreads = (self.carrier_hz, self.h, self.bt, self.timing_s)
            return *rng.normal((0, 0.5, 0.4, 0), spreads), rng.uniform(*self.levels_db)

        # A clone reports the same position, so only its radio can give it away.
        senders = [(FIRST_MMSI + k, radio()) for k in [*range(self.ships), *range(self.clones)]]
        spoofer = radio()
        senders += [(mmsi, spoofer) for mmsi in sorted(self.forged()["shared_transmitter"])]
        payloads = {
            mmsi: sparseais.read_nmea(encoded(type=1, mmsi=mmsi, lat=54, lon=mmsi % 999 / 99))[0][0]
            for mmsi, _ in senders
        }
        turns = [k for _ in range(self.reports) for k in rng.permutation(len(senders))]
        script, toa_s = [], 0.1
        for number, k in enumerate(turns):
            mmsi, (carrier_hz, h, bt, late_s, level_db) = senders[k]
            ppm = self.ppm + self.drift_ppm * number / len(turns)
            toa_s += 2 * SLOT_S * (1 + ppm * 1e-6)
            sent = sparseais.Transmission(
                payload=payloads[mmsi],
                channel="AB"[rng.integers(2)],
                toa_s=toa_s + late_s + rng.normal(0, 30e-6),
                ebn0_db=level_db + rng.normal(0, 1),
                freq_offset_hz=carrier_hz - 162 * ppm + rng.normal(0, 7),
                h=h,
                bt=bt,
            )
            script.append(sent)
        return script

    def flagged(self):
        """By alert, the MMSIs that get it once the scene has gone through the receiver."""
        samples, ships = sparseais.simulate(script=self.script()).samples, Ships(detail=False)
        for burst in sparseais.receive(samples, 96e3):
            if burst.crc_ok:
                ships.hear(record_of(keys_of(burst, burst.channel), []))
        flagged = defaultdict(set)
        for alert in ships.alerts:
            flagged[alert.kind].add(alert.mmsi)
        self.evidence = {alert.kind: alert.evidence for alert in ships.alerts}
        return dict(flagged)
