# SPDX-License-Identifier: GPL-3.0-or-later
"""A station that runs until it is stopped: its chain, and what shows it to people."""

import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace

from ..errors import InputError
from ..flowgraph import Chain, Nmea, Outputs, Settings, Source, on_stop_signals
from ..flowgraph.chain import Options, make_ships
from ..radios import Feed, radio_source
from ..radios.radio import Radio
from .streams import say
from .summary import print_summary

# Most radios tell their rate only once they are up, and samples queue meanwhile.
_RADIO_POLL_S = 0.05
# How late a ship may be on the screen, and an alert in the journal. Each wake-up costs CPU.
_SHOWN_DELAY_S, _JOURNAL_DELAY_S = 0.5, 3.0


class LiveStation:
    """A `table` of None shows one on a terminal. Nothing is opened before it receives."""

    def __init__(self, settings: Settings, table: bool | None) -> None:
        if table is None:
            on_terminal = sys.stdout.isatty() and sys.stderr.isatty()
            table = on_terminal and not (settings.json or settings.quiet)
        if table and sys.stdout.isatty():
            settings = replace(settings, stdout=False)
        self._settings, self._table = settings, table
        self._show: Callable[[str], None] = say

    def say(self, line: str) -> None:
        """On standard error, or above the table while there is one."""
        self._show(line)

    def receive(
        self, open_source: Callable[[], Source | Nmea | None], endless: bool = True
    ) -> None:
        """The outputs open first, so that a wrong one fails before anything is waited for."""
        # A pipe's end would be held up by as much.
        unhurried = endless and not self._table
        outputs = Outputs(self._settings, True, _JOURNAL_DELAY_S if unhurried else _SHOWN_DELAY_S)
        ships = make_ships(self._settings, self.say, detail=self._table)
        if not (source := open_source()):
            return
        journal = None if self._table or self._settings.quiet else self.say
        chain = Chain(source, outputs, [], self.say, Options(journal=journal, ships=ships))
        with ExitStack() as shown:
            draw = None
            if self._table:
                from .table import ShipTable

                table = shown.enter_context(ShipTable(ships, bearings=bool(chain.locator)))
                self._show, draw = table.say, lambda: table.draw(chain.status())
            chain.run(draw)
        print_summary(chain)

    def receive_radio(self, radio: Radio) -> None:
        def notify(line: str) -> None:
            status = feed.status()
            # A failure becomes the command's error.
            if not status.failure and (status.trouble or not self._settings.quiet):
                self.say(line)

        def await_samples() -> Source | None:
            feed.start()
            while not (feed.shape or feed.ended()):
                time.sleep(_RADIO_POLL_S)
            if not feed.shape and (failure := feed.status().failure):
                raise InputError(failure)
            return _source_of(feed) if feed.shape else None

        feed = Feed(radio, notify)
        with on_stop_signals(feed.finish):
            try:
                self.receive(await_samples)
            finally:
                feed.stop()


def _source_of(feed: Feed) -> Source:
    def counters() -> dict[str, int]:
        status = feed.status()
        return {
            "overflows": status.overflows,
            "dropped samples": status.dropped_samples,
            "reconnections": status.reconnections,
        }

    assert feed.shape
    block = radio_source(feed, packed=True)
    return Source(
        feed.radio.name,
        [(block, antenna) for antenna in range(feed.shape.antennas)],
        feed.shape.rate,
        feed.radio.tuning.freq,
        format=block.format,
        live=True,
        gain=lambda: (feed.status().gain_db, feed.status().gain_follows),
        trouble=lambda: feed.status().trouble,
        counters=counters,
        failure=lambda: feed.status().failure,
        finish=feed.finish,
    )
