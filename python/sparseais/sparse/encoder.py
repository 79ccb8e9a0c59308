# SPDX-License-Identifier: GPL-3.0-or-later
"""The sparse encoder block."""

from typing import Any

from ..message_block import MessageBlock
from ..sparseais_python import encode_pdu
from .coding import DictionaryLike, dictionary_for


class sparse_encoder(MessageBlock):
    """Takes bursts on port "bursts", and publishes their sparse codes on port "codes"."""

    def __init__(self, mode: str = "faithful", dictionary: DictionaryLike = None) -> None:
        self._mode = mode
        self._dictionary = dictionary_for(mode, dictionary)
        super().__init__("sparse_encoder")
        self.add_input("bursts", self._encode)
        self._codes = self.add_output("codes")

    def _encode(self, pdu: Any) -> None:
        self.message_port_pub(self._codes, encode_pdu(pdu, self._mode, self._dictionary).to_pdu())
