# SPDX-License-Identifier: GPL-3.0-or-later
"""Radios' names, and their blocks as Python offers them."""

import socket

import numpy as np
import pmt
import pytest
from gnuradio import blocks, gr, sparseais
from gnuradio.sparseais.errors import InputError
from gnuradio.sparseais.radios import Tuning, find_radio
from support.listening import wait_until
from support.mock_radios import MockHeimdall


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("rtl_tcp://pi", "rtl_tcp://pi:1234"),
        (" RTL_TCP://pi:99/ ", "rtl_tcp://pi:99"),
        ("rtl_tcp:[::1]:99", "rtl_tcp://[::1]:99"),
        ("kraken://pi", "kraken://pi:5000"),
        ("kraken2://pi", "kraken2://pi:8091"),
    ],
)
def test_names(typed, name):
    assert find_radio(typed, Tuning()).name == name


@pytest.mark.parametrize(
    ("name", "tuning", "cause"),
    [
        ("hackrf", {}, "soapy:driver=NAME"),
        ("soapy:serial=1", {}, "name the SoapySDR driver"),
        ("usrp:b200", {}, "KEY=VALUE"),
        ("rtl_tcp://", {}, "host"),
        ("rtl_tcp://pi:port", {}, "HOST:PORT"),
        ("rtl_tcp://pi:0", {}, "port"),
        ("rtl_tcp://pi", {"rate": 500e3}, "226k to 300k"),
        ("rtlsdr", {"rate": 96e3}, "226k to 300k"),
        ("rtlsdr", {"gain": 60}, "0 to 50 dB"),
        ("rtlsdr", {"antennas": 5}, "one antenna"),
        ("rtlsdr", {"freq": 162}, "centre frequency"),
        ("kraken://pi", {"bias_tee": True}, "do not apply"),
        ("usrp", {"rate": 1e9}, "sample rate"),
    ],
)
def test_refusals(name, tuning, cause):
    with pytest.raises(InputError, match=cause):
        find_radio(name, Tuning(**tuning))


@pytest.mark.parametrize("block", ["rtl_tcp_source", "kraken_source"])
@pytest.mark.parametrize("key", ["host", "port", "sample_rate", "center_freq", "gain"])
@pytest.mark.parametrize("value", [float("nan"), -1e9, [1], "", np.zeros(2)])
def test_blocks_refuse_wrong_values(block, key, value):
    with pytest.raises(InputError):
        getattr(sparseais, block)(**{key: value})


def connect(source, antennas):
    top, sinks = gr.top_block(), [blocks.vector_sink_c() for _ in range(antennas)]
    for antenna, sink in enumerate(sinks):
        top.connect((source, antenna), sink)
    return top, sinks


def tagged(sink, key):
    return [pmt.to_python(tag.value) for tag in sink.tags() if str(tag.key) == key]


@pytest.mark.parametrize("piece", [7, 1001])
def test_rtl_tcp_keeps_i_and_q_paired_however_the_bytes_come(piece):
    data = np.random.default_rng(1).integers(0, 256, 50_000, np.uint8)
    with socket.create_server(("127.0.0.1", 0)) as server:
        top, (sink,) = connect(sparseais.rtl_tcp_source(*server.getsockname()), 1)
        top.start()
        with server.accept()[0] as client:
            client.sendall(b"RTL0" + bytes(8))
            for first in range(0, len(data), piece):
                client.sendall(data[first : first + piece])
            wait_until(lambda: 2 * sink.nitems_read(0) == len(data), lambda: "all the samples")
            top.stop()
            top.wait()
    np.testing.assert_array_equal(np.array(sink.data()).view(float) * 128 + 127.5, data)


def test_a_dropped_frame_is_tagged_with_its_length_and_the_block_runs_twice():
    with MockHeimdall(antennas=2).start() as radio:
        source = sparseais.kraken_source("127.0.0.1", radio.port, "kraken", 2, radio.rate)
        top, sinks = connect(source, 2)
        top.start()
        wait_until(sinks[1].tags, lambda: "the first tag")
        radio.drop(3)
        wait_until(lambda: any(tagged(sinks[1], "lost_s")), lambda: "the tag of the loss")
        top.stop()
        top.wait()
        assert sum(tagged(sinks[1], "lost_s")) * radio.rate == pytest.approx(3 * radio.frame)
        assert (source.status().overflows, source.status().dropped_samples) == (1, 3 * radio.frame)

        sinks[1].reset()
        top.start()
        wait_until(sinks[1].tags, lambda: "samples in the second run")
        top.stop()
        top.wait()


def test_a_daq_at_another_rate_ends_the_flowgraph_and_says_why(capfd):
    with MockHeimdall(antennas=2).start() as radio:
        source = sparseais.kraken_source("127.0.0.1", radio.port, antennas=2)
        top, sinks = connect(source, 2)
        top.run()
    assert not sinks[0].data()
    assert "gives 96000 S/s, not 2400000" in source.status().failure
    assert source.status().failure in capfd.readouterr().err
