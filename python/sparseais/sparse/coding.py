# SPDX-License-Identifier: GPL-3.0-or-later
"""A burst to a sparse code and back."""

import os
from functools import cache
from pathlib import Path
from typing import TypeAlias

from ..checks import require_type
from ..errors import InputError
from ..sparseais_python import Burst, Code, Dictionary, encode_burst

MODES = ("faithful", "dictionary", "paper")
_MAX_DICTIONARY_BYTES = 8 << 20

DictionaryLike: TypeAlias = Dictionary | str | os.PathLike[str] | None


def encode(burst: Burst, mode: str = "faithful", dictionary: DictionaryLike = None) -> Code:
    """`dictionary` is one that `sparseais train` made, or its path; by default the shipped one."""
    require_type("burst", burst, Burst)
    return encode_burst(burst, mode, dictionary_for(mode, dictionary))


def decode(code: Code) -> Burst:
    """The burst with its rebuilt waveform. It has a payload only in `faithful` mode."""
    require_type("code", code, Code)
    return code.burst()


def dictionary_for(mode: str, given: DictionaryLike = None) -> Dictionary:
    """Raises InputError unless the mode exists and the dictionary suits it."""
    if mode not in MODES:
        raise InputError(f"the mode is faithful, dictionary or paper, not {mode!r}")
    if not isinstance(given, Dictionary | str | os.PathLike | None):
        raise InputError(f"dictionary must be a Dictionary or its path, not {type(given).__name__}")
    if not given:
        return _shipped(mode == "paper")
    dictionary = given if isinstance(given, Dictionary) else load_dictionary(given)
    try:
        encode_burst(Burst(), mode, dictionary)
    except ValueError as error:
        raise InputError(f"{error}: run `sparseais train --mode {mode}`") from None
    return dictionary


def load_dictionary(path: str | os.PathLike[str]) -> Dictionary:
    with Path(path).open("rb") as file:
        stored = file.read(_MAX_DICTIONARY_BYTES)
    try:
        return Dictionary(stored)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def load_shipped() -> None:
    """So that the PDUs which name them can be read."""
    for mode in MODES:
        dictionary_for(mode)


@cache
def _shipped(is_paper: bool) -> Dictionary:
    return load_dictionary(Path(__file__).with_name("paper.dict" if is_paper else "pieces.dict"))
