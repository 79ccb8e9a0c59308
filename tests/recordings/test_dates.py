# SPDX-License-Identifier: GPL-3.0-or-later
"""How tags, recordings and pipes give bursts their two times."""

import os
import threading
import time

import numpy as np
import pmt
import pytest
from gnuradio import blocks, gr, sparseais
from gnuradio.sparseais.recordings import Hints, open_recordings
from support.recordings import pack, write_sigmf

RATE = 96_000
NOON = 1751284800


@pytest.fixture(scope="module")
def scene():
    return sparseais.simulate(seconds=0.5, sample_rate=RATE, ebn0_db=25)


def received(source):
    receiver, sink, top = sparseais.receiver(RATE), blocks.message_debug(), gr.top_block()
    top.connect(source, receiver)
    top.msg_connect(receiver, "bursts", sink, "store")
    top.run()
    bursts = [pmt.to_python(pmt.car(sink.get_message(k))) for k in range(sink.num_messages())]
    return sorted(bursts, key=lambda burst: burst["sample"])


def tag(offset, key, value):
    if key == "rx_time":
        value = pmt.make_tuple(pmt.from_uint64(int(value)), pmt.from_double(value % 1))
    else:
        value = pmt.from_double(value)
    return gr.python_to_tag({"offset": offset, "key": pmt.intern(key), "value": value})


@pytest.mark.parametrize(
    ("step_s", "told_s", "lost_s"),
    [(3600, 0, 0), (-3600, 0, 0), (3600, 0.25, 0.25), (0.25, None, 0.25), (-0.25, None, 0)],
)
def test_only_lost_samples_move_toa_and_no_step_costs_a_burst(scene, step_s, told_s, lost_s):
    plain = received(blocks.vector_source_c(scene.samples))
    middle = len(plain) // 2
    inside_a_burst = plain[middle]["sample"] + RATE // 100
    tags = [
        tag(0, "rx_time", NOON),
        tag(inside_a_burst, "rx_time", NOON + inside_a_burst / RATE + step_s),
        tag(inside_a_burst, "clock_sigma_s", 0.5),
    ]
    tags += [] if told_s is None else [tag(inside_a_burst, "lost_s", told_s)]
    bursts = received(blocks.vector_source_c(scene.samples, tags=tags))
    assert len(bursts) == len(plain) == len(scene.sent)
    for burst, counted in zip(bursts, plain, strict=True):
        later = burst["sample"] > inside_a_burst
        assert burst["toa_s"] == pytest.approx(counted["toa_s"] + later * lost_s, abs=1e-6)
        since_noon_s = (burst["unix_ns"] - NOON * 10**9) / 1e9
        assert since_noon_s == pytest.approx(counted["toa_s"] + later * step_s, abs=1e-6)
        assert burst["clock_sigma_s"] == (0.5 if later else 1)


def test_a_sigmf_date_keeps_its_nanoseconds(scene, tmp_path):
    captures = [{"sample_start": 0, "datetime": "2025-06-30T12:00:00.123456789Z"}]
    path = write_sigmf(tmp_path / "a", pack(scene.samples, "cf32_le"), captures=captures)
    bursts = received(sparseais.recording_source(path))
    starts = [burst["unix_ns"] - round(burst["toa_s"] * 1e9) for burst in bursts]
    assert np.abs(np.subtract(starts, NOON * 10**9 + 123456789)).max() <= 1


def test_a_live_pipe_is_dated_by_arrival_within_the_error_that_it_gives(scene, tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    began = []

    def write_in_real_time():
        with open(path, "wb", buffering=0) as pipe:
            began.append(time.time())
            for count, piece in enumerate(np.split(scene.samples, 20), start=1):
                time.sleep(max(began[0] + count * len(piece) / RATE - time.time(), 0))
                pipe.write(piece.tobytes())

    threading.Thread(target=write_in_real_time, daemon=True).start()
    (recording,) = open_recordings(path, Hints(RATE, format="cf32"))
    bursts = received(recording.outputs(live=True)[0])
    sent = sorted(each.toa_s for each in scene.sent)
    np.testing.assert_allclose([burst["toa_s"] for burst in bursts], sent, atol=1e-4)
    for burst in bursts:
        error_s = burst["unix_ns"] / 1e9 - began[0] - burst["toa_s"]
        assert abs(error_s) < min(burst["clock_sigma_s"], 2)
