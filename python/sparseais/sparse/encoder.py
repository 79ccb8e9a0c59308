# SPDX-License-Identifier: GPL-3.0-or-later
"""The sparse encoder block."""

from typing import Any

import pmt
from gnuradio import gr

from ..message_block import MessageBlock
from ..sparseais_python import encode_pdu
from .coding import DictionaryLike, dictionary_for

NEEDS_RECEIVER = "an AIS Receiver belongs between the source and the Sparse Encoder"
_LIAR = pmt.intern("liar")


class sparse_encoder(MessageBlock):
    """Takes bursts on port "bursts", and publishes their sparse codes on port "codes"."""

    def __init__(self, mode: str = "faithful", dictionary: DictionaryLike = None) -> None:
        self.set_coding(mode, dictionary)
        self._has_warned = False
        super().__init__("sparse_encoder")
        self.add_input("bursts", self._encode)
        self._codes = self.add_output("codes")

    def set_coding(self, mode: str, dictionary: DictionaryLike = None) -> None:
        """Safe while the flowgraph runs."""
        self._coding = mode, dictionary_for(mode, dictionary)

    def _encode(self, pdu: Any) -> None:
        code = encode_pdu(pdu, *self._coding)
        # Only a simulated source's truth says who lies.
        if not self._has_warned and pmt.dict_has_key(pmt.car(pdu), _LIAR):
            self._has_warned = True
            gr.logger(self.name()).warn(f"the port `sent` gives no waveforms: {NEEDS_RECEIVER}")
        self.message_port_pub(self._codes, code.to_pdu())
