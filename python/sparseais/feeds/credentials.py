# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeps what is secret in a URL out of messages and the process list."""

import re
import sys

_LOGIN = re.compile(r"(?<=://)\S*@")
# Services put their keys in the path or the query.
_WEB_PATH = re.compile(r"(https?://[^/?#\s]*[/?#])\S+", re.IGNORECASE)


def redacted(text: str) -> str:
    """For a sentence that may quote URLs."""
    return _WEB_PATH.sub(r"\1...", _LOGIN.sub("...@", text))


def redacted_url(url: str) -> str:
    """For text that is one URL, spaces and all."""
    start, is_url, rest = url.partition("://")
    word = start + is_url + "".join(rest.split())
    return url if redacted(word) == word else redacted(word)


def hide_from_process_list() -> None:
    """Rewrites the command line that `ps` shows, if it holds anything secret."""
    shown = [redacted_url(argument) for argument in sys.orig_argv]
    if shown != sys.orig_argv:
        import setproctitle

        name = setproctitle.getthreadtitle()
        setproctitle.setproctitle(" ".join(shown).encode(errors="replace").decode())
        # The short name, by which `pkill` finds it, stays.
        setproctitle.setthreadtitle(name)
