# SPDX-License-Identifier: GPL-3.0-or-later
"""Surveys each station in turn, and decides which place to take it at."""

from collections.abc import Sequence

import numpy as np

from .arrivals import Arrivals, History
from .earth import length, to_degrees, to_points
from .hearing import Fix
from .links import Links
from .members import Member
from .places import Places
from .survey import Survey, clock_ppm, survey
from .tracks import Tracks

# How often a station is surveyed: while its place is in doubt, at first, and once it has held.
_DOUBTFUL_S, _FIRST_S, _SETTLED_S = 10.0, 6.0, 120.0
# And the least time between any two surveys, which bounds their cost.
_PAUSE_S = 1.0
# A stated place is wrong if one this far from it fits this much better, in chi-square.
_MISPLACED_M, _MISPLACED_GAIN = 150.0, 25.0
# A surveyed station helps to locate ships once it is known this well.
_USABLE_SIGMA_M = 150.0
# Beyond this, a survey says nothing.
_VAGUEST_M = 5000.0


class Surveyor:
    def __init__(self, places: Places, history: History, links: Links, tracks: Tracks) -> None:
        self._places, self._history, self._links, self._tracks = places, history, links, tracks
        self._next_s = -np.inf

    def take_at_word(self, member: Member) -> None:
        """For a station that is new, or states a new place."""
        place = member.site.place
        self._places.put(member.number, None if place is None else to_points(place))
        self._places.served[member.number] = False
        self._links.drop(member.number)
        member.surveyed, member.misplaced_m, member.moving = None, None, False
        member.survey_due_s, member.surveys = 0.0, 0

    def take_turn(self, members: Sequence[Member], now: float) -> None:
        """Surveys the one that has waited longest, if any is due."""
        if now < self._next_s:
            return
        self._next_s = now + _PAUSE_S
        due = [each for each in members if each.clock and each.survey_due_s <= each.last_heard_s]
        if due:
            member = min(due, key=lambda each: each.survey_due_s)
            self.review(member, members)
            doubtful = member.site.place is None or member.misplaced_m is not None
            settling_s = min(_FIRST_S * max(member.surveys, 0.5), _SETTLED_S)
            member.survey_due_s = now + (_DOUBTFUL_S if doubtful else settling_s)

    def review(self, member: Member, members: Sequence[Member]) -> None:
        member.clock_ppm = clock_ppm(member.number, self._reports(member))
        if not (found := self._survey(member)):
            if member.moving:
                member.surveyed = None
            return
        if member.misplaced_m is None and self._contradicts(member, found):
            # A misplaced station pulls its partners' surveys too, but its own gains most.
            for partner in [members[number] for number in found.partners]:
                theirs = self._survey(partner)
                if (
                    theirs
                    and theirs.gain_each > found.gain_each
                    and self._contradicts(partner, theirs)
                ):
                    member, found = partner, theirs
        self._adopt(member, found)

    def _reports(self, member: Member) -> Arrivals:
        """Those of its present run."""
        reports = self._history.of(member.number)
        return np.asarray(reports[reports["serial"] >= self._places.since[member.number]])

    def _survey(self, member: Member) -> Survey | None:
        place = member.surveyed[:2] if member.surveyed else member.site.place
        if member.misplaced_m is None:
            place = member.site.place or place
        guess = None if place is None or member.moving else to_points(place)
        since = self._links.since(member.number)
        try:
            found = survey(member.number, self._reports(member), since, self._places, guess)
        except np.linalg.LinAlgError:
            return None
        return found if found and found.sigma_m < _VAGUEST_M else None

    def _contradicts(self, member: Member, found: Survey) -> bool:
        if not member.site.place:
            return False
        off_m = float(length(found.point - to_points(member.site.place)))
        return off_m > _MISPLACED_M and found.gain > _MISPLACED_GAIN

    def _adopt(self, member: Member, found: Survey) -> None:
        number, stated = member.number, member.site.place
        member.surveys += 1
        latitude, longitude = to_degrees(found.point).tolist()
        member.surveyed = Fix(latitude, longitude, found.sigma_m)
        if stated:
            off_m = float(length(found.point - to_points(stated)))
            if member.misplaced_m is None and not self._contradicts(member, found):
                return
            if off_m < _MISPLACED_M and found.sigma_m < _MISPLACED_M and not found.moving:
                self.take_at_word(member)
                return
            if member.misplaced_m is None and self._places.served[number]:
                self._tracks.forget_around(found.point)
            member.misplaced_m = off_m
        member.moving = found.moving
        usable = not found.moving and found.sigma_m < _USABLE_SIGMA_M
        moved_m = length(found.point - self._places.points[number].mean(axis=0))
        if not usable or moved_m > _MISPLACED_M:
            self._links.drop(number)
            self._places.forget_noise(number)
        self._places.put(number, found.by_fold if usable else None, found.sigma_m)
