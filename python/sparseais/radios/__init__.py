# SPDX-License-Identifier: GPL-3.0-or-later
"""Live radios as source blocks.

A driver (`radio.Radio`) turns one connection into events. A `Feed` keeps it connected and sets
its gain, and `radio_source` hands them to a flowgraph.
"""

from .feed import Feed, RadioStatus
from .names import find_radio
from .radio import Shape, Tuning
from .source import kraken_source, radio_source, rtl_tcp_source

__all__ = [
    "Feed",
    "RadioStatus",
    "Shape",
    "Tuning",
    "find_radio",
    "kraken_source",
    "radio_source",
    "rtl_tcp_source",
]
