# SPDX-License-Identifier: GPL-3.0-or-later
"""Where a station keeps what it has learnt, from one run to the next."""

import os
import re
from pathlib import Path


def state_file(station: str, source: str, suffix: str) -> Path | None:
    """In a service's own folder, or else the user's. None if there is no such folder."""
    # systemd separates several folders with colons.
    service = os.environ.get("STATE_DIRECTORY", "").partition(":")[0]
    user = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    folder = Path(service or os.path.join(user, "sparseais"))
    if not folder.is_absolute():
        return None
    try:
        # It tells which ships were near, and so where the station is.
        folder.mkdir(0o700, parents=True, exist_ok=True)
    except OSError:
        return None
    # Two radios of one station run side by side, and must not share a file.
    words = re.findall(r"\w+", f"{station[:20]} {source[-40:]}")
    return folder / ("-".join(words) + suffix)
