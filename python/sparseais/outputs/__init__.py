# SPDX-License-Identifier: GPL-3.0-or-later
"""Messages as JSON. The NMEA sink, and all sending, are C++."""

from .json_lines import json_sink

__all__ = ["json_sink"]
