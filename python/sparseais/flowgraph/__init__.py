# SPDX-License-Identifier: GPL-3.0-or-later
"""Builds and runs the flowgraph behind the commands, from the blocks that GRC offers."""

from .chain import Chain, station_name
from .outputs import Outputs, Settings
from .signals import on_stop_signals
from .source import Nmea, Replay, Source

__all__ = [
    "Chain",
    "Nmea",
    "Outputs",
    "Replay",
    "Settings",
    "Source",
    "on_stop_signals",
    "station_name",
]
