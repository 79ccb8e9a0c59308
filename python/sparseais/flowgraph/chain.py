# SPDX-License-Identifier: GPL-3.0-or-later
"""One source's flowgraph: receiver, locator, sinks."""

import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

from gnuradio import gr, sparseais

from ..errors import InputError
from ..recordings.recording import DEFAULT_CENTER_HZ
from .outputs import Outputs
from .signals import on_stop_signals
from .source import Replay, Source

TICK_S = 0.25
# After `finish`: how long a stalled reader is waited for, and how long anything at all.
READER_PATIENCE_S = 0.2
LAST_PATIENCE_S = 5

#: GNU Radio maps a buffer into addresses that it has just freed. If another thread takes them
#: first, it logs an error and tries again, three times at most.
MAPPING_MEMORY = threading.Lock()


class Chain:
    """`taps` are further blocks to feed on their port "bursts". `notify` gets news, as lines."""

    def __init__(
        self,
        source: Source | Replay,
        outputs: Outputs,
        taps: Sequence[Any] = (),
        notify: Callable[[str], None] | None = None,
    ) -> None:
        self.source = source
        self.outputs = outputs
        self._notify = notify or (lambda _: None)
        self._top = gr.top_block("sparseais")
        self._finishing = False
        self._faults: list[str] = []

        self.receiver: Any = None
        if isinstance(source, Source):
            self._head = self.receiver = self._connect_receiver(source)
        else:
            self._head = source.block
        self.locator = self._make_locator()
        self.archive = outputs.take_archive()

        # Each block has one producer: the first "done" to reach a block ends it.
        if self.locator:
            self._top.msg_connect(self._head, "bursts", self.locator, "bursts")
        self._sinks = [*(outlet.block for outlet in outputs.outlets), *taps]
        self._sinks += [self.archive] if self.archive else []
        for sink in self._sinks:
            self._top.msg_connect(self.locator or self._head, "bursts", sink, "bursts")

    def run(self, tick: Callable[[], None] | None = None) -> None:
        """Returns when the stream has ended and everything is written."""
        waiter = threading.Thread(target=self._top.wait, daemon=True)
        with on_stop_signals(self.finish):
            with MAPPING_MEMORY:
                self._top.start()
                waiter.start()
            try:
                self._watch(waiter, tick)
            finally:
                self._drain(waiter)
        if failure := self._failure():
            raise InputError(failure)

    def finish(self) -> None:
        """Ends the run early, with nothing lost that was read. Safe in any thread or handler."""
        self._finishing = True

    def _connect_receiver(self, source: Source) -> Any:
        count = len(source.outputs)
        try:
            if source.audio:
                receiver = sparseais.audio_receiver(source.sample_rate, _audio_channels(source))
            else:
                receiver = sparseais.receiver(
                    source.sample_rate, source.center_freq, count, source.format
                )
        except ValueError as error:
            raise InputError(f"{source.name}: {error}") from None
        for edge in source.connections:
            self._top.connect(*edge)
        for number, output in enumerate(source.outputs):
            self._top.connect(output, (receiver, number))
        return receiver

    def _make_locator(self) -> Any:
        station, source = self.outputs.settings.station, self.source
        if not station or not station.positions:
            return None
        if isinstance(source, Source):
            antennas = 1 if source.audio else len(source.outputs)
            if antennas == 1:
                self._notify(f"{source.name} has one antenna, so there are no bearings")
                return None
            if antennas != len(station.positions):
                raise InputError(
                    f"{source.name} has {antennas} channels, but the station's [array] has "
                    f"{len(station.positions)} positions"
                )
        return sparseais.locator(
            station.latitude, station.longitude, station.positions, station.facing, self._notify
        )

    def _failure(self) -> str | None:
        """A live station outlasts a full disk. Decoding a recording does not."""
        failures = [self.source.failure()]
        if not self.outputs.live:
            failures += [*self.outputs.faults(), self.archive and self.archive.error]
        return next(filter(None, failures), None)

    def _watch(self, waiter: threading.Thread, tick: Callable[[], None] | None) -> None:
        next_tick = 0.0
        while waiter.is_alive() and not self._finishing:
            if time.monotonic() >= next_tick:
                next_tick = time.monotonic() + TICK_S
                if self._failure() or self.outputs.deserted():
                    return
                self._report_new_faults()
                if tick:
                    tick()
            waiter.join(TICK_S / 2)

    def _report_new_faults(self) -> None:
        faults = self.outputs.faults()
        for fault in faults:
            if fault not in self._faults:
                self._notify(fault)
        self._faults = faults

    def _drain(self, waiter: threading.Thread) -> None:
        """top_block.stop() alone would lose what the receiver and the queues hold."""
        if not waiter.is_alive():
            return
        backlog = sparseais.Backlog(self._head.to_basic_block())
        if self.source.finish:
            self.source.finish()
        elif isinstance(self.source, Source):
            for block, _ in self.source.outputs:
                sparseais.end_stream(block.to_basic_block())
        start = time.monotonic()
        while not backlog.drained() and time.monotonic() < start + LAST_PATIENCE_S:
            if time.monotonic() > start + READER_PATIENCE_S:
                self.outputs.stop_waiting()
            time.sleep(0.01)
        self.outputs.stop_waiting()
        self._top.stop()
        waiter.join()


def _audio_channels(source: Source) -> str:
    """AIS 1 is on the left, as rtl_ais writes it."""
    if len(source.outputs) > 2:
        raise InputError(f"audio has one or two sides, not {len(source.outputs)}")
    if len(source.outputs) == 2:
        return "AB"
    return "B" if source.center_freq > DEFAULT_CENTER_HZ else "A"
