# SPDX-License-Identifier: GPL-3.0-or-later
import subprocess
import sys

import numpy as np
import pmt
import pytest
from gnuradio import blocks, gr, sparseais
from gnuradio.sparseais.sparse import Code, Dictionary, encode
from support.codes import bursts, changed, received
from support.lines import feed


def run_chain(mode, truth=True):
    top = gr.top_block()
    source = sparseais.gmsk_source(seconds=2, ebn0_db=20, message_types=[1], ships=0)
    receiver, encoder = sparseais.receiver(96e3), sparseais.sparse_encoder(mode)
    sink, heard, sent = (
        sparseais.sparse_demod_sink(),
        blocks.message_debug(),
        blocks.message_debug(),
    )
    top.connect(source, receiver)
    top.msg_connect(receiver, "bursts", encoder, "bursts")
    top.msg_connect(encoder, "codes", sink, "codes")
    top.msg_connect(sink, "bursts", heard, "store")
    top.msg_connect(source, "sent", sent, "store")
    if truth:
        top.msg_connect(source, "sent", sink, "sent")
    top.run()
    return sink, payloads(heard), payloads(sent)


def payloads(store):
    pdus = map(store.get_message, range(store.num_messages()))
    return sorted(sparseais.Burst.from_pdu(pdu).payload for pdu in pdus)


@pytest.mark.parametrize(("mode", "rmse"), [("faithful", 0.14), ("dictionary", 0.063)])
def test_every_message_survives_the_chain(mode, rmse):
    sink, heard, sent = run_chain(mode)
    assert heard == sent and len(sent) > 50
    quality = sink.quality
    assert quality.bursts == quality.right == sink.messages == len(sent)
    assert quality.ber == 0 and 0.03 < quality.rmse < rmse
    assert 200e-9 < quality.toa_rmse_s < 700e-9


def test_paper_mode_gives_bit_errors_and_no_false_message():
    sink, heard, sent = run_chain("paper")
    assert not any(heard) and sink.quality.bursts == len(sent)
    assert 0.2 < sink.quality.ber < 0.45


def test_the_sink_ends_without_the_truth():
    sink, heard, sent = run_chain("faithful", truth=False)
    assert heard == sent and sink.quality.bursts == 0
    assert sink.summary() == [
        f"{len(sent)} messages from {len(sent)} codes of {sink.code_bytes / len(sent):.0f} bytes"
    ]


def test_truth_counts_though_it_waits_behind_every_code():
    sink, pairs = sparseais.sparse_demod_sink(), received(20)
    for burst, sent in pairs:
        sink._post(pmt.intern("sent"), changed(burst, toa_s=sent.toa_s).to_pdu())
        sink._on_port_codes(encode(burst).to_pdu())
    assert sink.quality.right == len(pairs)


def test_wrong_messages_are_counted_and_stop_nothing():
    code = encode(bursts()[0]).to_pdu()
    wrong = [pmt.PMT_NIL, pmt.from_long(3), pmt.cons(pmt.from_long(1), pmt.from_long(2)), code]
    wrong += [pmt.cons(pmt.list2(pmt.from_long(1), pmt.PMT_T), pmt.init_c32vector(0, []))]
    encoder = sparseais.sparse_encoder()
    feed(encoder, [*wrong, bursts()[0].to_pdu()])
    assert encoder.rejected == len(wrong)


def test_a_code_travels_whole_as_a_serialised_pdu():
    made = encode(bursts()[0], "dictionary")
    code = Code(made.data, made.dictionary, "B", 1.5, 2e9, 123, 45.0, 0.1, "mismatch")
    again = Code.from_pdu(pmt.deserialize_str(pmt.serialize_str(code.to_pdu())))
    assert (again.data, again.labels) == (code.data, code.labels)
    assert again.dictionary.stored == made.dictionary.stored


def test_wrong_parameters_are_named(tmp_path):
    with pytest.raises(ValueError, match="mode is"):
        sparseais.sparse_encoder("best")
    (tmp_path / "notes").write_text("no atoms here, only a few words")
    with pytest.raises(ValueError, match="notes: this is not a dictionary"):
        sparseais.sparse_encoder(dictionary=tmp_path / "notes")


READ_ELSEWHERE = """
import pmt, sys
from gnuradio import sparseais
sparseais.Code
sink = sparseais.sparse_demod_sink(dictionary=sys.argv[1])
sink._on_port_codes(pmt.deserialize_str(sys.stdin.buffer.read()))
print(sink.messages, sink.trouble())
"""


def test_a_pdu_names_its_dictionary_and_another_process_finds_it(tmp_path):
    def read_elsewhere(code, path=""):
        sent = pmt.serialize_str(code.to_pdu())
        assert len(sent) < len(code.data) + 400
        arguments = [sys.executable, "-c", READ_ELSEWHERE, path]
        return subprocess.run(arguments, input=sent, capture_output=True).stdout.decode()

    shipped = encode(bursts()[0], "dictionary")
    assert read_elsewhere(shipped) == "1 None\n"
    trained = Dictionary.of(shipped.dictionary.atoms[::-1])
    (tmp_path / "site.dict").write_bytes(trained.stored)
    code = encode(bursts()[0], "dictionary", trained)
    assert "the file that the encoder has" in read_elsewhere(code)
    assert read_elsewhere(code, tmp_path / "site.dict") == "1 None\n"


def test_a_pdu_that_carries_its_dictionary_still_opens():
    code = encode(bursts()[0], "dictionary")
    atoms = pmt.init_u8vector(len(code.dictionary.stored), list(code.dictionary.stored))
    pdu = code.to_pdu()
    old = pmt.cons(pmt.dict_add(pmt.car(pdu), pmt.intern("dictionary"), atoms), pmt.cdr(pdu))
    assert np.array_equal(Code.from_pdu(old).burst().samples, code.burst().samples)
    assert Code.from_pdu(pdu).notes == {}


def test_the_truth_into_the_encoder_is_told_that_it_needs_a_receiver():
    top, source = gr.top_block(), sparseais.gmsk_source(seconds=0.5)
    encoder, sink = sparseais.sparse_encoder(), sparseais.sparse_demod_sink()
    top.connect(source, blocks.null_sink(gr.sizeof_gr_complex))
    top.msg_connect(source, "sent", encoder, "bursts")
    top.msg_connect(encoder, "codes", sink, "codes")
    top.msg_connect(source, "sent", sink, "sent")
    top.run()
    summary = " ".join(sink.summary())
    assert "an AIS Receiver belongs between" in summary and "nan" not in summary
