# SPDX-License-Identifier: GPL-3.0-or-later
"""What people see of ships: names, tracks, statistics, alerts and one verdict each."""

from .alerts import ALERTS, Alert
from .geodesy import Place, bearing_and_range
from .model import Ships
from .ship import Ship

__all__ = ["ALERTS", "Alert", "Place", "Ship", "Ships", "bearing_and_range"]
