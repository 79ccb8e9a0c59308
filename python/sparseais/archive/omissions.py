# SPDX-License-Identifier: GPL-3.0-or-later
"""What a selection from an archive leaves out, where its user would not expect it."""

from contextlib import suppress
from dataclasses import replace

from ..errors import InputError
from ..units import counted
from .reader import Archive
from .selection import Selection
from .waiting import waiting_files

# No run lasts for a decade, so a time beyond that was meant as a date.
_LONGEST_RUN_S = 10 * 365 * 86_400


def omissions(archive: Archive, selection: Selection) -> list[str]:
    """A sentence for each."""
    lines = [
        f"more bursts wait in {file}; the archive's writer moves them over"
        for file in waiting_files(archive.path)
    ]
    if (selection.since or 0) > _LONGEST_RUN_S:
        # Damage has a sentence of its own.
        with suppress(InputError):
            if undated := archive.count(replace(selection, since=None, until=_LONGEST_RUN_S)):
                lines.append(
                    f"--since left out {counted(undated, 'burst')} without a date; "
                    "for those, give seconds into the run"
                )
    return lines
