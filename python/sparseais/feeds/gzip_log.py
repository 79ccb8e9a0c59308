# SPDX-License-Identifier: GPL-3.0-or-later
"""A gzip file that grows, and is whole after every write."""

import fcntl
import gzip
import itertools
import os
import weakref
import zlib
from contextlib import suppress

from gnuradio import gr

from ..errors import InputError

_GZIP_FRAMING = 16 + zlib.MAX_WBITS
# How each write leaves the file: a flush, an empty last block, then a checksum and a length.
_OUR_ENDING = b"\x00\x00\xff\xff\x03\x00"
_CHECK_BYTES = 8


def unpacked_start(start: bytes) -> bytes:
    """The text that a file's first bytes hold, or a byte of no text if they are not gzip."""
    text = b""
    try:
        while start and not text:
            member = zlib.decompressobj(_GZIP_FRAMING)
            text, start = member.decompress(start, 1 << 16), member.unused_data
    except zlib.error:
        return b"\0"
    return text


class GzipLog:
    """Each write takes the place of the stream's ending, and adds a new one.

    So it compresses nearly as one stream does, and `zcat` reads it at any time, or after a kill.
    """

    def __init__(self, path: str, header: bytes) -> None:
        if os.path.exists(path) and not os.path.isfile(path):
            raise InputError(f"{path} is compressed, so it must be a plain file")
        _set_aside_if_damaged(path)
        self._file = os.open(path, os.O_WRONLY | os.O_CREAT, 0o666)
        weakref.finalize(self, os.close, self._file)
        self._header = header
        self._size, self._ending = -1, b""
        if not os.fstat(self._file).st_size:
            self.write([])

    def write(self, texts: list[bytes]) -> int:
        fcntl.flock(self._file, fcntl.LOCK_EX)
        try:
            self._append(b"".join(texts))
        finally:
            fcntl.flock(self._file, fcntl.LOCK_UN)
        return len(texts)

    def _append(self, text: bytes) -> None:
        size = os.fstat(self._file).st_size
        # After another writer, `copytruncate` or a failure, a new gzip member starts.
        if size != self._size:
            self._stream, self._ending = zlib.compressobj(wbits=_GZIP_FRAMING), b""
            text = text if size else self._header + text
        place = size - len(self._ending)
        body = self._stream.compress(text) + self._stream.flush(zlib.Z_SYNC_FLUSH)
        ending = self._stream.copy().flush()
        data, self._size = body + ending, -1
        try:
            written = 0
            while written < len(data):
                written += os.pwrite(self._file, data[written:], place + written)
        except OSError:
            os.ftruncate(self._file, size)
            os.pwrite(self._file, self._ending, place)
            raise
        self._size, self._ending = place + len(data), ending


def _set_aside_if_damaged(path: str) -> None:
    """A power cut can spoil the end, and no reader would get past it to what is added."""
    if not os.path.exists(path):
        return
    with open(path, "rb") as file:
        file.seek(max(0, os.path.getsize(path) - _CHECK_BYTES - len(_OUR_ENDING)))
        if file.read(len(_OUR_ENDING)) == _OUR_ENDING:
            return
    with suppress(EOFError, gzip.BadGzipFile, zlib.error), gzip.open(path) as unpacked:
        while unpacked.read(1 << 20):
            pass
        return
    names = (f"{path[:-3]}.damaged-{number}.gz" for number in itertools.count(1))
    aside = next(name for name in names if not os.path.lexists(name))
    os.rename(path, aside)
    gr.logger("log").warn(f"the end of {path} is damaged: it is now {aside}, and a new log starts")
