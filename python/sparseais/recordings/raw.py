# SPDX-License-Identifier: GPL-3.0-or-later
"""Bare samples, described by their name or by the user."""

import os

from ..errors import InputError
from .names import read_name
from .recording import Capture, Dataset, Hints, Recording, frame_bytes


def open_raw(path: str, hints: Hints) -> Recording:
    name = read_name(path)
    title = "standard input" if path == "-" else path
    rate = hints.sample_rate or name.sample_rate()
    format = hints.format or name.format or ("ri16_le" if hints.audio else None)
    if not rate or not format:
        missing = {"--rate HZ": rate, "--format cu8|cs8|cs16|cf32": format}
        what = "sample format" if rate else "sample rate" if format else "sample rate or format"
        options = " and ".join(option for option, value in missing.items() if not value)
        raise InputError(f"{title} does not say its {what}; pass {options}")
    channels = hints.channels or 1
    seekable = path != "-" and os.path.isfile(path)
    samples = os.path.getsize(path) // frame_bytes(format, channels) if seekable else None
    dataset = Dataset(path, format, channels, (Capture(0, samples, name.date),))
    return Recording(title, (dataset,), rate, hints.center_freq or name.center_freq())
