# SPDX-License-Identifier: GPL-3.0-or-later
"""One module per subcommand, each with a click command named `command`."""
