# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeps a radio connected, and queues its samples with their times."""

import math
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from threading import Event, Thread

from ..errors import InputError
from ..sparseais_python import _radios
from .clock import StreamClock
from .radio import Gap, Notice, Radio, RadioDown, Samples, Shape

_QUEUE_S = 1.0
_FIRST_RETRY_S, _LAST_RETRY_S = 0.25, 4.0
# A connection that lasts this long counts as a recovery.
_STEADY_S = 5.0
_CLOSING_S = 0.6


@dataclass
class RadioStatus:
    #: Why no samples are coming, or None while they are.
    trouble: str | None = "waiting for the radio"
    #: Set once no retry can help; the stream then ends.
    failure: str | None = None
    #: Times that samples were lost while connected.
    overflows: int = 0
    #: Per antenna, in those overflows.
    dropped_samples: int = 0
    reconnections: int = 0


class Feed:
    """`notify` is called, from another thread, with a line whenever the radio's state changes."""

    def __init__(self, radio: Radio, notify: Callable[[str], None]) -> None:
        self.radio = radio
        #: Fixed by the first samples, unless it is known before.
        self.shape = radio.shape
        self.queue = _radios.SampleQueue()
        self._notify = notify
        self._status = RadioStatus()
        self._clock: StreamClock | None = None
        self._overflowed = False
        self._announced: str | None = None
        self._stopping = Event()
        self._thread: Thread | None = None

    def start(self) -> None:
        if self._thread is None:
            self._stopping = Event()
            self._status.failure = None
            self.queue.set_closed(False)
            self._thread = Thread(target=self._run, args=[self._stopping], daemon=True)
            self._thread.start()

    def finish(self) -> None:
        """Stops reading. What is queued still comes out."""
        self._stopping.set()
        self.queue.set_closed(True)

    def ended(self) -> bool:
        return self._stopping.is_set() or self._status.failure is not None

    def stop(self) -> None:
        """Also waits for the radio to be released."""
        self.finish()
        thread, self._thread = self._thread, None
        if thread:
            # It may be stuck in a name look-up or a connection attempt, which hold nothing.
            thread.join(_CLOSING_S)

    def status(self) -> RadioStatus:
        return replace(self._status)

    def _run(self, stopping: Event) -> None:
        retry_s = _FIRST_RETRY_S
        while not stopping.is_set():
            began = time.monotonic()
            try:
                self._follow(stopping)
            except (RadioDown, OSError) as error:
                if not stopping.is_set():
                    self._announce(str(error), f"{error}. Trying again.")
            except Exception as error:
                self._status.failure = f"{self.radio.name}: {error}"
                self._announce(str(error), str(error))
                self.queue.set_closed(True)
                if isinstance(error, InputError):
                    return
                raise
            if time.monotonic() - began > _STEADY_S:
                retry_s = _FIRST_RETRY_S
            stopping.wait(retry_s)
            retry_s = min(2 * retry_s, _LAST_RETRY_S)

    def _follow(self, stopping: Event) -> None:
        """Reads one connection to its end."""
        delivered = False
        with closing(self.radio.stream(stopping)) as events:
            for event in events:
                if isinstance(event, Notice):
                    self._announce(event.text, event.text)
                elif isinstance(event, Gap):
                    if self._clock and delivered:
                        self._clock.skip(event.seconds)
                        self._status.overflows += not event.planned
                        self._overflowed |= not event.planned
                elif event.raw.size:
                    if self._clock and not delivered:
                        self._clock.skip(None)
                        self._status.reconnections += 1
                        self._overflowed = False
                    delivered = True
                    self._put(event)

    def _put(self, samples: Samples) -> None:
        antennas, count, _ = samples.raw.shape
        shape = self._hold_shape(Shape(samples.rate, antennas))
        unix_time = self._stamp(count, shape.rate)
        if self._status.trouble:
            array = f" on {antennas} antennas" if antennas > 1 else ""
            tuned = f"{self.radio.tuning.freq / 1e6:.3f} MHz at {shape.rate / 1e3:g} kS/s"
            self._announce(None, f"receiving {tuned}{array}")
        mark = None if unix_time is None else (int(unix_time), float(unix_time % 1))
        self.queue.push(samples.raw, samples.format, mark, round(_QUEUE_S * shape.rate))

    def _hold_shape(self, shape: Shape) -> Shape:
        held = self.shape = self.shape or shape
        # A dongle rounds its rate to what its crystal can divide to.
        if shape.antennas != held.antennas or not math.isclose(shape.rate, held.rate, rel_tol=1e-5):
            raise InputError(
                f"the radio now gives {shape.antennas} antennas at {shape.rate:.0f} S/s, "
                f"not {held.antennas} at {held.rate:.0f}: start again"
            )
        return held

    def _stamp(self, count: int, rate: float) -> Fraction | None:
        clock = self._clock = self._clock or StreamClock(rate)
        now = time.monotonic()
        unix_time = clock.stamp(count, now, time.time() - now)
        lost_s = clock.skipped_s if self._overflowed else 0.0
        self._overflowed = False
        if not self.radio.reports_gaps:
            lost_s += clock.slipped_s
            self._status.overflows += clock.slipped_s > 0
        self._status.dropped_samples += round(lost_s * rate)
        return unix_time

    def _announce(self, trouble: str | None, line: str) -> None:
        self._status.trouble = trouble
        if line != self._announced:
            self._announced = line
            # A closed stderr must not deafen the station.
            with suppress(OSError):
                self._notify(f"{self.radio.name}: {line}")
