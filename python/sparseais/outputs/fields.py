# SPDX-License-Identifier: GPL-3.0-or-later
"""A message's fields, read by pyais's layouts.

pyais's own decoder folds codes into enumerations, keeps "not available" as a number, and reads
what is left of a field that is cut off, so only its tables are used.
"""

import binascii
import math
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from types import FunctionType
from typing import Any, NamedTuple

from pyais import bit_vector, messages
from pyais.exceptions import AISBaseException

from .ranges import valid_range

#: The types whose `lat` and `lon` are those of the station that `mmsi` names.
OWN_POSITION_TYPES = frozenset({1, 2, 3, 4, 9, 11, 18, 19, 21, 27, 28})

Fields = dict[str, Any]
Convert = Callable[[int], Any]

# These names belong to the message's type and to the station that heard it.
_RENAMED = {"msg_type": "type", "type": "subtype", "station": "signal_station"}
_BASE64 = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
_BASE64_TO_TEXT = bytes.maketrans(_BASE64, bytes([*range(64, 96), *range(32, 64)]))
_RADIO_BITS = 20
# A conversion of up to this many bits is remembered, which bounds what is remembered.
_REMEMBERED_BITS = 12
# pyais leaves out up to two bytes of trailing spare. More than that is another application's data.
_UNLISTED_BITS = 16


class _Field(NamedTuple):
    name: str
    first: int
    width: int
    kind: type
    signed: bool
    scale: Callable[[int], Any] | None


class _Plan(NamedTuple):
    #: Name, shift, mask and conversion.
    steps: tuple[tuple[str, int, int, Convert], ...]
    mends: tuple[Callable[[Fields], None], ...]


def message_fields(payload: bytes, spare_bits: int = 0) -> Fields:
    """`type`, `repeat`, `mmsi`, and the type's fields. What is not available is None.

    The last `spare_bits` only fill the last byte.
    """
    bits = int.from_bytes(payload) >> spare_bits
    steps, mends = _plan(_layout_of(payload), 8 * len(payload) - spare_bits)
    fields = {name: convert(bits >> shift & mask) for name, shift, mask, convert in steps}
    for mend in mends:
        mend(fields)
    return fields


def _layout_of(payload: bytes) -> Any:
    """One of pyais's message classes, or None."""
    kind = payload[0] >> 2 if payload else 0
    if kind not in _WITH_VARIANTS:
        return _LAYOUTS.get(kind)
    try:
        return type(_LAYOUTS[kind].from_vector(bit_vector.from_bytes(payload)))
    except (AISBaseException, ValueError):
        return None


# pyais reads type 0 as type 1, but the standard has no type 0.
_LAYOUTS: dict[int, Any] = {kind: layout for kind, layout in messages.MSG_CLASS.items() if kind}
_WITH_VARIANTS = {kind for kind, layout in _LAYOUTS.items() if not layout.fields()}


@lru_cache(maxsize=1024)
def _plan(layout: Any, length: int) -> _Plan:
    fields = list(_fields_of(layout or messages.MessageType1, length))
    names = {field.name for field in fields}
    if not layout:
        fields, names = fields[:3], set()
    elif "dac" in names and "data" not in names and length > _bits_of(layout) + _UNLISTED_BITS:
        addressed = "dest_mmsi" in names
        plain = messages.MessageType6Default if addressed else messages.MessageType8Default
        return _plan(plain, length)
    steps = []
    for field in fields:
        there = max(0, min(field.width, length - field.first))
        if field.kind is str:
            there -= there % 6
            convert: Convert = partial(_text if "name_ext" not in names else _padded_text, there)
        elif field.kind is bytes:
            convert = partial(_hex, there)
        elif there < field.width:
            convert = _nothing
        else:
            convert = _number(field, valid_range(getattr(layout, "__name__", ""), field.name))
        shift = max(0, length - field.first - there)
        steps.append((field.name, shift, (1 << there) - 1, convert))
    mends = {"name_ext": _join_name, "to_bow": _drop_unknown_dimensions}
    return _Plan(tuple(steps), tuple(mend for name, mend in mends.items() if name in names))


def _bits_of(layout: Any) -> int:
    return sum(field.metadata["width"] for field in layout.fields())


def _fields_of(layout: Any, length: int) -> Iterator[_Field]:
    """pyais's table, mended where it departs from the standard."""
    title, first = layout.__name__, 0
    for entry in layout.fields():
        name, about = entry.name, entry.metadata
        width, signed, scale = about["width"], about["signed"], about["to_converter"]
        if not isinstance(scale, FunctionType):
            scale = None
        if scale is messages.to_10th and name.endswith(("lat", "lon")):
            signed, scale = True, messages.to_lat_lon_600
        elif name == "turn":
            scale = _turn
        elif name in ("min", "max"):
            signed, scale = False, _sign_and_magnitude
        elif name == "second":
            scale = _second
        elif name == "app_id" and title.endswith("Unstructured"):
            continue
        elif name == "data" and title.startswith("MessageType26"):
            width = max(0, length - first - _RADIO_BITS)
        if not about["is_spare"] and not name.startswith("empty_"):
            yield _Field(_RENAMED.get(name, name), first, width, about["d_type"], signed, scale)
        first += width


@cache
def _number(field: _Field, limits: tuple[float, float] | None) -> Convert:
    scale = field.scale or field.kind
    if not (field.signed or field.scale or limits):
        return scale
    sign = field.signed << field.width - 1
    low, high = limits or (-math.inf, math.inf)

    def convert(code: int) -> Any:
        value = scale((code ^ sign) - sign)
        return value if value is not None and low <= value <= high else None

    return cache(convert) if field.width <= _REMEMBERED_BITS else convert


def _turn(code: int) -> float | None:
    """Degrees a minute. A ship without a turn indicator sends 127 for over 10."""
    if code == -128:
        return None
    return float(code) if abs(code) == 127 else round(code * abs(code) / 4.733**2, 2)


def _second(code: int) -> int | None:
    """61 to 63 say that the position was typed, reckoned or lost."""
    return None if code == 60 else code


def _sign_and_magnitude(code: int) -> int:
    return 256 - code if code >= 256 else code


def _nothing(_: int) -> None:
    return None


def _hex(width: int, code: int) -> str | None:
    return (code << -width % 8).to_bytes((width + 7) // 8).hex() or None


def _padded_text(width: int, code: int) -> str:
    # Base64 also takes six bits to a character.
    whole = (code << -width % 24).to_bytes((width + 23) // 24 * 3)
    return binascii.b2a_base64(whole)[: width // 6].translate(_BASE64_TO_TEXT).decode()


def _unpadded(text: str) -> str | None:
    return text.partition("@")[0].strip() or None


def _text(width: int, code: int) -> str | None:
    return _unpadded(_padded_text(width, code))


def _join_name(fields: Fields) -> None:
    fields["name"] = _unpadded(fields["name"] + fields.pop("name_ext"))


def _drop_unknown_dimensions(fields: Fields) -> None:
    """One zero of a pair is a true distance, or says that the other is the whole."""
    for one, other in (("to_bow", "to_stern"), ("to_port", "to_starboard")):
        if not (fields[one] or fields[other]):
            fields[one] = fields[other] = None
