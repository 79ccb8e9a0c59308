# SPDX-License-Identifier: GPL-3.0-or-later
"""The block that writes an archive."""

import threading
from collections.abc import Mapping
from typing import Any

from gnuradio import gr

from ..errors import InputError
from ..message_block import MessageBlock
from ..sparse.coding import DictionaryLike, dictionary_for
from ..sparseais_python import Code, encode_pdu
from .layout import PathLike
from .writer import ArchiveWriter

COMMIT_PERIOD_S = 0.5
# From a fast recording, commit this many at once without waiting for the period.
BATCH = 4000
# While the disk is full: some 25 minutes of the busiest traffic, in about 25 MB.
MOST_HELD = 50_000
# A stray burst or two must not bring a dictionary of 66 kB into a small archive.
ATOMS_DECLINED = 20


class archive_sink(MessageBlock):
    """Appends to an archive the bursts on port "bursts", or an encoder's output on port "codes".

    Each start of the flowgraph is a run of the archive, described by `station`.
    """

    def __init__(
        self,
        path: PathLike,
        station: Mapping[str, Any] | None = None,
        dictionary: DictionaryLike = None,
    ) -> None:
        self._path, self._station = path, station
        self._dictionary = dictionary_for("faithful", dictionary)
        self._writer: ArchiveWriter | None = ArchiveWriter(path, station)
        super().__init__("archive_sink")
        self.written = 0
        self.code_bytes = 0
        #: Bursts that the disk had no room for.
        self.lost = 0
        #: Why the last commit failed, or None if it did not.
        self.error: str | None = None
        self._atoms_declined = 0
        self._held: list[Code] = []
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        self.add_input("bursts", self._add_burst)
        self.add_input("codes", self._add_code)

    def start(self) -> bool:
        self._stopping = threading.Event()
        threading.Thread(target=self._commit_until, args=(self._stopping,), daemon=True).start()
        return True

    def stop(self) -> bool:
        self._stopping.set()
        with self._lock:
            self._commit()
            self.lost += len(self._held)
            self._held = []
            if self._writer:
                self._writer.close()
            self._writer = None
        return True

    def summary(self) -> list[str]:
        each = f", {self.code_bytes / self.written:.0f} bytes each" if self.written else ""
        lost = self.lost + self.rejected
        tail = f"; {lost:,} could not be kept" if lost else ""
        return [f"{self.written:,} bursts kept in {self._path}{each}{tail}"]

    def _add_burst(self, pdu: Any) -> None:
        code = encode_pdu(pdu, "faithful", self._dictionary)
        if code.dictionary and self._atoms_declined < ATOMS_DECLINED:
            self._atoms_declined += 1
            code = encode_pdu(pdu, "faithful", None)
        self._hold(code)

    def _add_code(self, pdu: Any) -> None:
        code = Code.from_pdu(pdu)
        # What cannot be rebuilt now must not be stored as if it could.
        code.burst()
        self._hold(code)

    def _hold(self, code: Code) -> None:
        with self._lock:
            if len(self._held) >= MOST_HELD:
                self.lost += 1
                return
            self._held.append(code)
            if len(self._held) >= BATCH and not self.error:
                self._commit()

    def _commit_until(self, stopping: threading.Event) -> None:
        while not stopping.wait(COMMIT_PERIOD_S):
            with self._lock:
                self._commit()

    def _commit(self) -> None:
        while batch := self._held[:BATCH]:
            try:
                self._writer = self._writer or ArchiveWriter(self._path, self._station)
                self._writer.append(batch)
            except InputError as error:
                if not self.error:
                    gr.logger(self.alias()).error(str(error))
                self.error = str(error)
                return
            self.error = None
            self.written += len(batch)
            self.code_bytes += sum(len(code.data) for code in batch)
            del self._held[:BATCH]
