# SPDX-License-Identifier: GPL-3.0-or-later
"""An archive as one self-contained web page."""

from .page import write_report

__all__ = ["write_report"]
