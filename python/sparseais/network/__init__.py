# SPDX-License-Identifier: GPL-3.0-or-later
"""Several stations as one: each message once, and where its transmitter was."""

from .archives import ArchiveFeed
from .hearing import Fix, Hearing, Site, Transmission
from .hub import Combiner, Hub
from .source import HearingFeed, hub_source

__all__ = [
    "ArchiveFeed",
    "Combiner",
    "Fix",
    "Hearing",
    "HearingFeed",
    "Hub",
    "Site",
    "Transmission",
    "hub_source",
]
