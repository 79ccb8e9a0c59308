# SPDX-License-Identifier: GPL-3.0-or-later
"""The page: live, on recordings, and as one file."""

from .live import LivePage

__all__ = ["LivePage"]
