# SPDX-License-Identifier: GPL-3.0-or-later
"""Running AIS-catcher."""

from pathlib import Path


def peer_command(program: str, data: Path | str, format: str, rate: float) -> list[str]:
    """Its most sensitive model, its fast front end where it has one, and no sharing of data."""
    fast = ["-go", "FP_DS", "on"] if (format, rate) == ("cu8", 1_536_000) else []
    source = ["-r", format, str(data), "-s", f"{rate:.0f}"]
    return [program, "-X", "off", *source, "-n", "-m", "11", *fast]
