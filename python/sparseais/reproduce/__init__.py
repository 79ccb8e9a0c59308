# SPDX-License-Identifier: GPL-3.0-or-later
"""The papers' figures and tables, redone. Each sub-package has a click command named `command`."""
