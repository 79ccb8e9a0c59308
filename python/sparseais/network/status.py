# SPDX-License-Identifier: GPL-3.0-or-later
"""Each station's state, for people and programs."""

from collections.abc import Iterable
from typing import Any

from ..units import duration
from .fixing import Fixer
from .members import Member

#: A station is gone after this long without a burst, while others have some.
GONE_S = 120
_LATE_SHARE = 0.5
# More than echoes explain.
_NOISY_M = 400


def describe(members: Iterable[Member], fixer: Fixer) -> list[dict[str, Any]]:
    members = list(members)
    latest_s = max((member.last_heard_s for member in members), default=0.0)
    up, failing = fixer.links.counts()
    return [
        _describe(each, fixer, latest_s - each.last_heard_s, up[each.number], failing[each.number])
        for each in members
    ]


def _describe(
    member: Member, fixer: Fixer, silent_s: float, links: int, failing: int
) -> dict[str, Any]:
    stated, surveyed, clock = member.site.place, member.surveyed, member.clock
    believed = stated is not None and member.misplaced_m is None
    place = stated if believed else surveyed
    noise_m = float(fixer.places.noise_m[member.number])
    state, trouble = "ok", None
    if silent_s > GONE_S:
        state, trouble = "gone", f"has sent nothing for {duration(silent_s)}"
    elif member.late_share > _LATE_SHARE:
        state, trouble = "late", "is late: its bursts come after the messages have gone out"
    elif member.misplaced_m is not None:
        state = "misplaced"
        trouble = f"is {member.misplaced_m / 1e3:.1f} km from the place that it states"
    elif not clock:
        state = "untimed"
    elif member.moving:
        state = "moving"
    elif not place:
        state = "unplaced"
    elif not links and failing:
        state = "unsynchronised"
        trouble = "agrees with no other station on when ships' reports arrive"
    elif not links:
        state = "alone" if stated else "surveyed"
    elif noise_m > _NOISY_M:
        state, trouble = "noisy", f"has arrival times that scatter by {noise_m:.0f} m"
    elif not fixer.places.bearings_trusted(member.number):
        state, trouble = "misaligned", "has bearings that point away from the ships"
    elif not stated:
        state = "surveyed"
    return {
        "name": member.site.name,
        "state": state,
        "trouble": trouble and f"{member.site.name} {trouble}",
        "latitude": place and round(place[0], 6),
        "longitude": place and round(place[1], 6),
        "sigma_m": 0.0 if believed else surveyed and round(surveyed.sigma_m, 1),
        "clock_ppm": member.clock_ppm and round(member.clock_ppm, 2),
        "stated": stated and list(stated),
        "surveyed": surveyed and [*map(round, surveyed, (6, 6, 1))],
        "links": int(links),
        "noise_m": round(noise_m) if links else None,
        "bursts": member.bursts,
        "messages": member.messages,
        "restarts": member.restarts,
        "breaks": clock.steps if clock else 0,
        "silent_s": round(silent_s, 1),
    }
