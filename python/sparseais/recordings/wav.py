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
    capture = Capture()
    if file.seekable():
        start = file.tell()
        samples = _data_bytes(file, declared) // frame_bytes(format, channels)
        capture = Capture(start, samples, name.unix_time)
    center = hints.center_freq or _auxi_center(chunks.get(b"auxi", b"")) or name.center_freq()
    return Recording(title, (Dataset(path, format, channels, (capture,)),), rate, center)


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


def _data_bytes(file: io.FileIO, declared: int) -> int:
    """A killed recorder leaves the size 0 or stale, and past 4 GiB it wraps.

    So it counts only if another chunk follows the samples.
    """
    start = file.tell()
    available = os.fstat(file.fileno()).st_size - start
    end = declared + declared % 2
    if end + _CHUNK.size <= available:
        name, size = _CHUNK.unpack(os.pread(file.fileno(), _CHUNK.size, start + end))
        if re.fullmatch(rb"[\w ]{4}", name) and size <= min(available - end, _MAX_HEADER_CHUNK):
            return declared
    return available


def _auxi_center(body: bytes) -> float | None:
    if b"<" in body[:4] and (xml := body.replace(b"\0", b"")).count(b"RadioCenterFreq"):
        match = re.search(rb'RadioCenterFreq="(\d+)', xml)
        return float(match[1]) if match else None
    return float(int.from_bytes(body[32:36], "little")) or None
