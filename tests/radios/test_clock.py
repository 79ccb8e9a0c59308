# SPDX-License-Identifier: GPL-3.0-or-later
import numpy as np
import pytest
from gnuradio.sparseais.sparseais_python import _radios

RATE = 1000
COUNT = 100
EPOCH_S = 1_800_000_000


class Stream:
    """Chunks that a radio takes at known times and delivers late by a random amount."""

    def __init__(self, ppm=0, silent_losses=True):
        self.clock = _radios.ArrivalClock(RATE, 0.01, silent_losses)
        self.period = COUNT / RATE / (1 + ppm * 1e-6)
        self.now = 50.0
        self.epoch_s = EPOCH_S
        self.host_sigma_s = 0.01
        self.marks = 0
        self.lost_s = 0
        #: The largest error so far, in the standard errors that were claimed.
        self.worst = 0
        self._rng = np.random.default_rng(0)

    def run(self, seconds, late_s=0):
        """Returns the error of the last chunk's time."""
        for _ in range(round(seconds / self.period)):
            arrival = self.now + self.period + late_s + self._rng.exponential(0.01)
            host = _radios.HostTime(arrival, self.epoch_s * 10**9, self.host_sigma_s)
            if mark := self.clock.stamp(COUNT, 0, host):
                self.time, self.sigma_s = mark.unix_ns / 1e9, mark.sigma_s
                self.marks += 1
                self.lost_s += mark.lost_s
            else:
                self.time += COUNT / RATE
            error = self.time - (self.epoch_s + self.now)
            self.worst = max(self.worst, abs(error) / self.sigma_s)
            self.now += self.period
        return error


def settled(**options):
    stream = Stream(**options)
    stream.run(10)
    stream.marks = 0
    return stream


def test_jitter_and_a_short_hold_up_move_nothing():
    stream = settled()
    before = stream.run(100)
    stream.run(1, late_s=0.8)
    assert stream.run(100) == pytest.approx(before, abs=1e-3)
    assert abs(before) < stream.sigma_s < 0.05 and not stream.lost_s


@pytest.mark.parametrize("ppm", [-100, 100])
def test_a_crystal_s_drift_is_taken_out_and_is_no_loss(ppm):
    stream = settled(ppm=ppm)
    assert all(abs(stream.run(100)) < 0.03 for _ in range(20))
    assert stream.marks <= 10 and not stream.lost_s and stream.worst < 1


def test_drift_is_taken_out_though_overflows_never_stop():
    stream = Stream(ppm=-100)
    for _ in range(10_000):
        stream.now += 0.01
        stream.clock.skip(0.01)
        error = stream.run(0.1)
    assert abs(error) < 0.03


def test_a_reported_gap_is_exact():
    stream = settled()
    before = stream.run(1)
    stream.now += 0.123
    stream.clock.skip(0.1)
    stream.clock.skip(0.023)
    assert stream.run(0.1) == pytest.approx(before, abs=1e-5)
    assert stream.lost_s == pytest.approx(0.123)


@pytest.mark.parametrize("reported", [None, 3600])
def test_an_unknown_or_impossible_gap_goes_by_arrival(reported):
    stream = settled()
    stream.now += 7
    stream.clock.skip(reported)
    assert abs(stream.run(0.1)) < 0.05
    assert stream.lost_s == pytest.approx(7, abs=0.05)


@pytest.mark.parametrize("lost_s", [0.085, 0.455, 60])
@pytest.mark.parametrize("silent_losses", [False, True])
def test_a_silent_loss_is_found(lost_s, silent_losses):
    stream = settled(silent_losses=silent_losses)
    stream.now += lost_s
    assert abs(stream.run(5)) < 0.02
    assert stream.lost_s == pytest.approx(lost_s * silent_losses, abs=0.01)


def test_a_backlog_that_grows_and_clears_is_no_loss():
    stream = settled()
    for late_s in [*np.linspace(0, 5, 100), *np.linspace(5, 0, 51)]:
        stream.run(0.1, late_s)
    assert abs(stream.run(10)) < 0.03
    assert not stream.lost_s and stream.worst < 1


@pytest.mark.parametrize("backlog_s", [0.4, 5])
def test_a_late_start_is_made_good(backlog_s):
    stream = Stream()
    for late_s in np.arange(backlog_s, 0, -0.1):
        stream.run(0.1, late_s)
    assert abs(stream.run(0.1 if backlog_s < 0.5 else 5)) < 0.05
    assert not stream.lost_s


@pytest.mark.parametrize("step", [-3600, 1, 30_000_000])
def test_setting_the_host_s_clock_is_followed_and_is_no_loss(step):
    stream = settled()
    stream.epoch_s += step
    assert abs(stream.run(0.1)) < 0.05
    assert (stream.marks, stream.lost_s) == (1, 0)


def test_a_host_that_loses_its_time_server_says_so():
    stream = settled()
    stream.host_sigma_s = 16
    stream.run(0.1)
    assert stream.sigma_s == pytest.approx(16, rel=0.01)


def test_a_fast_replay_keeps_its_own_time_and_owns_up_to_its_lead():
    stream = Stream()
    for chunk in range(2000):
        error = stream.run(0.1, late_s=-0.09 * chunk)
    assert abs(error) < 1 and not stream.lost_s and stream.sigma_s > 100
