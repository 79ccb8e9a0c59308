# SPDX-License-Identifier: GPL-3.0-or-later
"""WAV and RF64 headers.

Not through soundfile: it believes a size field that is 0 or stale, does not tell where the samples
start, and skips the chunk that holds the frequency.
"""

import io
import os
import re
import struct
from collections.abc import Iterator

from ..errors import InputError
from .auxi import read_auxi
from .names import read_name
from .recording import Capture, Dataset, Hints, Recording, frame_bytes

_PCM, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE
_VALUE_TYPES = {
    (_PCM, 1): "u8",
    (_PCM, 2): "i16_le",
    (_PCM, 3): "i24_le",
    (_PCM, 4): "i32_le",
    (_FLOAT, 4): "f32_le",
    (_FLOAT, 8): "f64_le",
}
_CHUNK = struct.Struct("<4sI")
_MAX_HEADER_CHUNK = 1 << 24
_MAX_CHUNKS = 1000
_LAYOUT_BYTES = 16


def is_wav(start: bytes) -> bool:
    return start[:4] in (b"RIFF", b"RF64", b"BW64") and start[8:12] == b"WAVE"


def open_wav(path: str, file: io.FileIO, hints: Hints) -> Recording:
    """`file` stands after the first 12 bytes. It is left at the first sample if it is a pipe."""
    title = "standard input" if path == "-" else path
    try:
        chunks = dict(_header_chunks(file))
        encoding, sides, rate, _, block = struct.unpack_from("<HHIIH", chunks[b"fmt "])
        if encoding == _EXTENSIBLE:
            (encoding,) = struct.unpack_from("<H", chunks[b"fmt "], 24)
        declared = int.from_bytes(chunks[b"data"], "little")
        if b"ds64" in chunks:
            (declared,) = struct.unpack_from("<Q", chunks[b"ds64"], 8)
    except (KeyError, struct.error):
        raise InputError(f"{title}: the WAV header is damaged or cut off") from None

    value_type = _VALUE_TYPES.get((encoding, block // max(sides, 1)))
    if not value_type or not sides:
        raise InputError(f"{title}: this WAV is compressed; save it as PCM or float")
    format, channels = ("r" + value_type, sides) if sides % 2 else ("c" + value_type, sides // 2)
    rate = hints.sample_rate or rate
    if not rate:
        raise InputError(f"{title} does not say its sample rate; pass --rate HZ")

    name = read_name(path)
    center, date = read_auxi(chunks.get(b"auxi", b""), name.date)
    captures = [Capture()]
    if file.seekable():
        frame = frame_bytes(format, channels)
        captures = []
        for first_byte, size in _data_chunks(file, declared, chunks, title):
            captures.append(Capture(first_byte, size // frame, None if captures else date))
    center = hints.center_freq or center or name.center_freq()
    return Recording(title, (Dataset(path, format, channels, tuple(captures)),), rate, center)


def read_exactly(file: io.FileIO, size: int) -> bytes:
    """Short only at the end of the file. A buffered reader would take samples from a pipe."""
    data = b""
    while len(data) < size and (more := file.read(size - len(data))):
        data += more
    return data


def _header_chunks(file: io.FileIO) -> Iterator[tuple[bytes, bytes]]:
    """Each chunk's name and body. The last is "data", with its size field for a body."""
    for _ in range(_MAX_CHUNKS):
        header = read_exactly(file, _CHUNK.size)
        name, size = _CHUNK.unpack(header)
        if name == b"data":
            yield name, header[4:]
        if name == b"data" or size > _MAX_HEADER_CHUNK:
            return
        yield name, read_exactly(file, size + size % 2)


def _data_chunks(
    file: io.FileIO, declared: int, header: dict[bytes, bytes], title: str
) -> Iterator[tuple[int, int]]:
    """The first byte and size of each, also where whole files were joined end to end.

    A killed recorder leaves the size 0 or stale, and past 4 GiB it wraps. So a size counts only if
    another chunk follows the samples.
    """
    length = os.fstat(file.fileno()).st_size
    start, size, name = file.tell(), declared, b"data"
    while True:
        following = start + size + size % 2
        chunk = _chunk_at(file, following, length)
        if name == b"data":
            yield start, size if chunk else length - start
        elif name in header and _differs(name, os.pread(file.fileno(), size, start), header):
            raise InputError(f"{title} joins WAVs of different formats or centres; decode each")
        if not chunk:
            return
        start, (name, size) = following + _CHUNK.size, chunk


def _chunk_at(file: io.FileIO, at: int, length: int) -> tuple[bytes, int] | None:
    """The name and size of what looks like a chunk. A file's own header counts as one."""
    if at + _CHUNK.size > length:
        return None
    start = os.pread(file.fileno(), 12, at)
    name, size = _CHUNK.unpack_from(start)
    if is_wav(start):
        return name, 4
    fits = re.fullmatch(rb"[\w ]{4}", name) and size <= min(length - at, _MAX_HEADER_CHUNK)
    return (name, size) if fits or name == b"data" else None


def _differs(name: bytes, body: bytes, header: dict[bytes, bytes]) -> bool:
    if name == b"auxi":
        return read_auxi(body, None).center_freq != read_auxi(header[name], None).center_freq
    return name == b"fmt " and body[:_LAYOUT_BYTES] != header[name][:_LAYOUT_BYTES]
