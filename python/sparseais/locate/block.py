# SPDX-License-Identifier: GPL-3.0-or-later
"""The locator as a GNU Radio block."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any

import numpy as np
import pmt
from gnuradio import gr
from numpy.typing import ArrayLike

from ..message_block import MessageBlock
from ..sparseais_python import Burst
from .locating import Fix, Locator, Status

_KEYS = {field.name: pmt.intern(field.name) for field in fields(Fix)}


class locator(MessageBlock):
    """A Locator that adds the fields of a Fix, less those that are None, to each burst."""

    def __init__(
        self,
        latitude: float,
        longitude: float,
        positions: ArrayLike,
        facing: float | None = None,
        notify: Callable[[str], None] | None = None,
    ) -> None:
        super().__init__("locator")
        self._notify = notify or gr.logger("locator").info
        self._site: object = None
        self.set_site(latitude, longitude, positions, facing)
        self.add_input("bursts", self._handle)
        self._bursts = self.add_output("bursts")

    def set_site(
        self, latitude: float, longitude: float, positions: ArrayLike, facing: float | None = None
    ) -> None:
        """Safe while the flowgraph runs. After a change, the array is calibrated afresh."""
        fresh = Locator(latitude, longitude, positions, facing, self._notify)
        if (site := (latitude, longitude, np.asarray(positions).tolist(), facing)) != self._site:
            self._site, self._locator = site, fresh

    def status(self) -> Status:
        return self._locator.status()

    def _handle(self, pdu: Any) -> None:
        # A message matters more than its bearing, so it is passed on whatever goes wrong.
        try:
            burst = Burst.from_pdu(pdu, with_samples=False)
            if not burst.crc_ok:
                burst = Burst.from_pdu(pdu)
            # A message from a log has nothing to take a bearing from.
            if burst.response.size or burst.samples.size:
                pdu = _with_fix(pdu, self._locator.locate(burst))
        except Exception as error:
            self.report(error)
        self.message_port_pub(self._bursts, pdu)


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
