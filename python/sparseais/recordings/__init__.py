# SPDX-License-Identifier: GPL-3.0-or-later
"""Recordings as users save them: SigMF, WAV and raw samples."""

from .block import recording_source
from .opening import open_recordings
from .recording import Hints, Recording

__all__ = ["Hints", "Recording", "open_recordings", "recording_source"]
