# SPDX-License-Identifier: GPL-3.0-or-later
import numpy as np
import pytest
from gnuradio.sparseais.radios.clock import TOLERANCE_S, StreamClock

RATE = 1000
COUNT = 100
EPOCH = 1.8e9


class Stream:
    """Chunks that a radio takes at known times and delivers late by a random amount."""

    def __init__(self, ppm=0):
        self.clock = StreamClock(RATE)
        self.period = COUNT / RATE / (1 + ppm * 1e-6)
        self.now = 50.0
        self.epoch = EPOCH
        self.marks = 0
        self.slipped_s = 0
        self._rng = np.random.default_rng(0)

    def run(self, seconds, late_s=0):
        """Returns the error of the last chunk's time."""
        for _ in range(round(seconds / self.period)):
            arrival = self.now + self.period + late_s + self._rng.exponential(0.01)
            mark = self.clock.stamp(COUNT, arrival, self.epoch)
            self.time = self.time + COUNT / RATE if mark is None else float(mark)
            self.marks += mark is not None
            self.slipped_s += self.clock.slipped_s
            error = self.time - (self.epoch + self.now)
            self.now += self.period
        return error


def test_jitter_and_a_short_hold_up_mark_nothing():
    stream = Stream()
    stream.run(100)
    stream.run(2, late_s=1.5)
    assert abs(stream.run(100)) < 0.05
    assert stream.marks == 1


@pytest.mark.parametrize("ppm", [-100, 100])
def test_a_crystal_s_drift_is_taken_out_and_is_no_loss(ppm):
    stream = Stream(ppm)
    assert all(abs(stream.run(500)) < TOLERANCE_S + 0.02 for _ in range(10))
    assert (stream.marks, stream.slipped_s) == (3, 0)


def test_drift_is_taken_out_though_overflows_never_stop():
    stream = Stream(ppm=-100)
    for _ in range(3000):
        stream.now += 0.01
        stream.clock.skip(0.01)
        error = stream.run(1)
    assert abs(error) < TOLERANCE_S


def test_a_reported_gap_is_exact():
    stream = Stream()
    before = stream.run(1)
    stream.now += 0.123
    stream.clock.skip(0.1)
    stream.clock.skip(0.023)
    assert stream.run(0.1) == pytest.approx(before, abs=1e-5)
    assert stream.clock.skipped_s == pytest.approx(0.123)


@pytest.mark.parametrize("reported", [None, 3600])
def test_an_unknown_or_impossible_gap_goes_by_arrival(reported):
    stream = Stream()
    stream.run(1)
    stream.now += 7
    stream.clock.skip(reported)
    assert abs(stream.run(0.1)) < 0.05
    assert stream.clock.skipped_s == pytest.approx(7, abs=0.05)


def test_a_silent_loss_is_found():
    stream = Stream()
    stream.run(10)
    stream.now += 0.455
    assert abs(stream.run(7)) < 0.05
    assert stream.slipped_s == pytest.approx(0.455, abs=0.05)


def test_a_backlog_that_clears_was_no_loss():
    stream = Stream()
    stream.run(10)
    stream.run(10, late_s=5)
    for late_s in np.linspace(5, 0, 51):
        stream.run(0.1, late_s)
    assert abs(stream.run(10)) < 0.05
    assert stream.slipped_s == pytest.approx(0, abs=0.05)


@pytest.mark.parametrize("step", [-3600, 3e7])
def test_setting_the_host_s_clock_is_followed_and_is_no_loss(step):
    stream = Stream()
    stream.run(1)
    stream.epoch += step
    assert abs(stream.run(0.1)) < 0.05
    assert (stream.marks, stream.slipped_s) == (2, 0)


def test_a_fast_replay_keeps_its_own_time():
    clock = StreamClock(RATE)
    marks = [clock.stamp(COUNT, 50 + chunk / 100, EPOCH) for chunk in range(2000)]
    assert marks[0] and not any(marks[1:])
