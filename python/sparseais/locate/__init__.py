# SPDX-License-Identifier: GPL-3.0-or-later
"""Each burst's bearing, from an array that calibrates itself on the ships that it hears."""

from .block import locator
from .locating import Fix, Locator, Status
from .relocating import relocate

__all__ = ["Fix", "Locator", "Status", "locator", "relocate"]
