# SPDX-License-Identifier: GPL-3.0-or-later
"""Messages as NMEA, JSON and CSV: their fields and records, and the sinks that write them."""

from .sinks import feed_sink, json_sink, nmea_sink

__all__ = ["feed_sink", "json_sink", "nmea_sink"]
