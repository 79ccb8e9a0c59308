# SPDX-License-Identifier: GPL-3.0-or-later
"""Builds and runs the flowgraph behind the commands, from the blocks that GRC offers."""

from .chain import Chain
from .outputs import Outputs, Settings
from .signals import on_stop_signals
from .source import Replay, Source

__all__ = ["Chain", "Outputs", "Replay", "Settings", "Source", "on_stop_signals"]
