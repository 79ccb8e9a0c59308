# SPDX-License-Identifier: GPL-3.0-or-later
"""The error that users see as one line."""


class InputError(ValueError):
    """A file, option or device that cannot be used. The message says what to do about it."""
