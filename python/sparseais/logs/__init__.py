# SPDX-License-Identifier: GPL-3.0-or-later
"""NMEA in: logs as people keep them, and live feeds."""

from .files import LogFile, LogMessage, LogReader, is_log, read_log
from .links import is_link
from .source import nmea_source

__all__ = ["LogFile", "LogMessage", "LogReader", "is_link", "is_log", "nmea_source", "read_log"]
