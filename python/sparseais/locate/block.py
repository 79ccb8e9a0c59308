# SPDX-License-Identifier: GPL-3.0-or-later
"""The locator as a GNU Radio block."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any

import pmt
from gnuradio import gr
from numpy.typing import ArrayLike

from ..sparseais_python import Burst
from .locating import Fix, Locator, Status

_PORT = pmt.intern("bursts")
_KEYS = {field.name: pmt.intern(field.name) for field in fields(Fix)}


class locator(gr.basic_block):
    """A Locator that adds the fields of a Fix, less those that are None, to each burst."""

    def __init__(
        self,
        latitude: float,
        longitude: float,
        positions: ArrayLike,
        facing: float | None = None,
        notify: Callable[[str], None] | None = None,
    ) -> None:
        gr.basic_block.__init__(self, "locator", None, None)
        self._notify = notify or gr.logger("locator").info
        self._locator = Locator(latitude, longitude, positions, facing, self._notify)
        self._warned = False
        self.message_port_register_in(_PORT)
        self.message_port_register_out(_PORT)
        self.set_msg_handler(_PORT, self._handle)

    def status(self) -> Status:
        return self._locator.status()

    def _handle(self, pdu: Any) -> None:
        # An exception would hang the flowgraph, and a message matters more than its bearing.
        try:
            burst = Burst.from_pdu(pdu, with_samples=False)
            if not burst.crc_ok:
                burst = Burst.from_pdu(pdu)
            pdu = _with_fix(pdu, self._locator.locate(burst))
        except Exception as error:
            if not self._warned:
                self._notify(f"no bearing: {error}")
            self._warned = True
        self.message_port_pub(_PORT, pdu)


def _with_fix(pdu: Any, fix: Fix) -> Any:
    meta = pmt.car(pdu)
    # A replayed burst comes with the fix that it was first given.
    if pmt.dict_has_key(meta, _KEYS["position_check"]):
        for key in _KEYS.values():
            meta = pmt.dict_delete(meta, key)
    for name, key in _KEYS.items():
        if (value := getattr(fix, name)) is not None:
            packed = pmt.intern(value) if isinstance(value, str) else pmt.from_double(value)
            meta = pmt.acons(key, packed, meta)
    return pmt.cons(meta, pmt.cdr(pdu))
