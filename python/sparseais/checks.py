# SPDX-License-Identifier: GPL-3.0-or-later
"""Checks on the arguments of public functions."""

from numbers import Integral

from .errors import InputError


def require_type(name: str, value: object, kind: type) -> None:
    if not isinstance(value, kind):
        raise InputError(f"{name} must be a {kind.__name__}, not {type(value).__name__}")


def whole(name: str, value: object, least: int = 1) -> int:
    if not isinstance(value, Integral) or not least <= int(value) < 2**63:
        raise InputError(f"{name} must be a whole number from {least} up, not {value!r}")
    return int(value)
