# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeps a long-running process small. With a C library other than glibc, this does nothing."""

import ctypes

_LIBC = ctypes.CDLL(None)
_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """Each thread's own heap would stay at its peak, and a live station has some thirty."""
    if hasattr(_LIBC, "mallopt"):
        _LIBC.mallopt(_M_ARENA_MAX, 1)


def return_free_pages() -> None:
    if hasattr(_LIBC, "malloc_trim"):
        _LIBC.malloc_trim(0)
