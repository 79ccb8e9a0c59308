# SPDX-License-Identifier: GPL-3.0-or-later
"""What a hub knows of each of its stations."""

from dataclasses import dataclass

from .hearing import Site
from .timebase import RoughClock


@dataclass(slots=True, eq=False)
class Member:
    #: As it last described itself.
    site: Site
    #: Its row in the hub's arrays.
    number: int
    #: Of its present run. None for a station without timing.
    clock: RoughClock | None = None
    #: By the hub's `now`.
    last_heard_s: float = 0.0
    bursts: int = 0
    messages: int = 0
    restarts: int = 0
    #: The share of its recent messages that came after the others' had gone out.
    late_share: float = 0.0
    #: How far its tuner puts carriers above the common scale, and the trust in that.
    tuner_hz: float = 0.0
    tunings: int = 0
    #: The last report that did not arrive when its clock said: by how much, and whose it was.
    misfit: tuple[float, int] | None = None
