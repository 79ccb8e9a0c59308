# SPDX-License-Identifier: GPL-3.0-or-later
import pyais
import pytest
from gnuradio.sparseais import NmeaWriter, read_nmea
from hypothesis import given
from hypothesis import strategies as st

REPORT = "!AIVDM,1,1,,B,15MtCG0000rrei<H@:j:i5en00RP,0"
payloads = st.binary(min_size=5, max_size=133)


def sealed(sentence):
    total = 0
    for byte in sentence[1:].encode():
        total ^= byte
    return f"{sentence}*{total:02X}"


@given(payloads, st.sampled_from("AB"))
def test_sentences_are_legal_and_read_back(payload, channel):
    sentences = NmeaWriter().sentences(payload, channel)
    assert all(len(line) + 2 <= 82 and line == sealed(line[:-3]) for line in sentences)
    assert read_nmea("\r\n".join(sentences)) == [(payload, channel)]


def test_agrees_with_pyais():
    fields = {"type": 5, "mmsi": 244_123_456, "shipname": "NORTHERN LIGHT", "destination": "OSLO"}
    ((payload, _),) = read_nmea("\n".join(pyais.encode_dict(fields)))
    sentences = NmeaWriter().sentences(payload)
    assert (len(payload), len(sentences), sentences[-1][-4]) == (53, 2, "2")
    decoded = pyais.decode(*sentences)
    assert (decoded.mmsi, decoded.shipname) == (244_123_456, "NORTHERN LIGHT")


def test_only_long_messages_take_a_sequence_id():
    writer = NmeaWriter()
    ids = [writer.sentences(bytes(size))[-1].split(",")[3] for size in [53, 21] * 11]
    assert ids[::2] == list("01234567890")
    assert set(ids[1::2]) == {""}


def test_tag_block():
    (line,) = NmeaWriter("rx1").sentences(bytes(21), "A", 1_700_000_000.9)
    assert line.startswith("\\s:rx1,c:1700000000*01\\!AIVDM,")
    assert read_nmea(line) == [(bytes(21), "A")]
    with pytest.raises(ValueError, match="station"):
        NmeaWriter("a,b*")


@pytest.mark.parametrize(
    "form", ["{}", "\ufeff{}\r\n", "# note!\n\n $GPGGA,1*00\n12:00:01 {},b003,17\n", "\r{}\r"]
)
def test_logs_read_like_clean_sentences(form):
    ((payload, channel),) = read_nmea(form.format(sealed(REPORT)))
    assert NmeaWriter().sentences(payload, channel) == [sealed(REPORT)]


def test_odd_lengths_are_padded_with_zeros():
    assert read_nmea(sealed("!AIVDO,1,1,,,wwwwwww,1")) == [(b"\xff" * 5 + b"\x80", "")]


def test_interleaved_fragments_are_joined():
    writer = NmeaWriter()
    first, second = writer.sentences(b"a" * 53), writer.sentences(b"b" * 53)
    text = "\n".join([first[0], second[0], sealed(REPORT), second[1], first[1]])
    assert [payload for payload, _ in read_nmea(text)][1:] == [b"b" * 53, b"a" * 53]


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        (REPORT + "*00", "checksum should be"),
        (REPORT, "cut off"),
        (sealed("!AIVDM,1,1,,B,15MtCG0000,6"), "fill bits"),
        (sealed("!AIVDM,1,1,,B,15MtCG00X0,0"), "character"),
        (sealed("!AIVDM,1,1,,B,,0"), "0 bits"),
        (sealed("!AIVDM,,1,,B,15MtCG0000,0"), "count of fragments"),
        (sealed("!AIVDM,2,2,1,B,15MtCG0000,0"), "earlier fragment"),
        (sealed("!AIVDM,2,1,1,B,15MtCG0000,0"), "later fragment"),
    ],
)
def test_a_fault_is_named_and_costs_only_its_message(line, fault):
    text, faults = f"{sealed(REPORT)}\n{line}\n{sealed(REPORT)}", []
    with pytest.raises(ValueError, match=f"line 2: .*{fault}"):
        read_nmea(text)
    assert (len(read_nmea(text, faults)), len(faults)) == (2, 1)


@given(st.lists(st.text("0129AB,w!*", max_size=12).map(lambda rest: sealed("!AIVDM," + rest))))
def test_every_short_sentence_is_a_fault(lines):
    faults = []
    assert read_nmea("\n".join(lines), faults) == []
    assert len(faults) == len(lines)
