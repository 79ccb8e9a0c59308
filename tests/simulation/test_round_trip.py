# SPDX-License-Identifier: GPL-3.0-or-later
"""Others' sentences through source, receiver and pyais."""

import pyais
from gnuradio.sparseais import read_nmea


def read_with_pyais(text):
    """Each message's bits as pyais reads them."""
    lines = [line[: line.index("*") + 3].encode() for line in text.splitlines() if line[:1] == "!"]
    for message in pyais.IterMessages(lines):
        codes = (code - 48 - 8 * (code >= 96) for code in message.payload)
        bits = "".join(f"{code:06b}" for code in codes)
        # Its fill_bits are those of the first fragment.
        yield bits[: len(bits) - int(message.raw[-4:-3])]


def test_gpsd_sentences_survive_bit_for_bit(cli, recordings, tmp_path):
    log = recordings / "gpsd" / "sample.aivdm"
    cli("simulate", tmp_path / "gpsd", "--messages", log, "--rate", "288k", "--format", "cu8")
    nmea = cli("decode", tmp_path / "gpsd.sigmf-meta").stdout
    sent, heard = sorted(read_with_pyais(log.read_text())), sorted(read_with_pyais(nmea))
    assert len(sent) == len(read_nmea(log.read_text())) > 100
    # The air carries whole bytes.
    assert heard == sorted(bits + "0" * (-len(bits) % 8) for bits in sent)
