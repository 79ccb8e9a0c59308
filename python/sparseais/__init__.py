# SPDX-License-Identifier: GPL-3.0-or-later
"""An AIS receiver that keeps each burst's waveform and finds its bearing."""

from importlib import import_module
from typing import Any

# Names load on first use, so that the command pays only for what it runs.
# Any name that is not listed is a C++ block or kernel.
_PYTHON_NAMES = {
    "archive": ("archive_sink", "archive_source"),
    "doa": ("estimate_doa",),
    "locate": ("locator",),
    "outputs": ("json_sink",),
    "radios": ("rtl_tcp_source", "kraken_source"),
    "recordings": ("recording_source",),
    "simulation": ("simulate",),
    "sparse": ("omp", "ksvd", "sparse_encoder", "sparse_demod_sink"),
}


def __getattr__(name: str) -> Any:
    if not name.startswith("_") and name != "sparseais_python":
        home = next((key for key, names in _PYTHON_NAMES.items() if name in names), None)
        module = import_module(f".{home or 'sparseais_python'}", __name__)
        if hasattr(module, name):
            globals()[name] = getattr(module, name)
            return globals()[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
