# SPDX-License-Identifier: GPL-3.0-or-later
"""Messages as NMEA and JSON."""

from typing import Any

from .. import sparseais_python

__all__ = ["json_sink", "nmea_sink"]

nmea_sink = sparseais_python.nmea_sink


def json_sink(*args: Any, **options: Any) -> Any:
    from . import json_lines

    return json_lines.json_sink(*args, **options)
