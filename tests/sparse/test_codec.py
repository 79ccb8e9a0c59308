# SPDX-License-Identifier: GPL-3.0-or-later
import numpy as np
import pytest
from gnuradio import sparseais
from gnuradio.sparseais.sparse import (
    Code,
    Dictionary,
    arrival_by_correlation,
    decode,
    demodulate,
    encode,
    training,
)
from gnuradio.sparseais.sparse.coding import MODES
from gnuradio.sparseais.sparse.measures import bit_errors, squared_error
from hypothesis import given
from hypothesis import strategies as st
from support.codes import bursts, changed, in_band_power, received, unread


def mean_size(bursts, mode="faithful"):
    return np.mean([len(encode(burst, mode).data) for burst in bursts])


def error_in_noise(burst):
    return in_band_power(decode(encode(burst)).samples - burst.samples) / burst.noise_power


def decodable(bursts):
    return np.mean([sparseais.redemodulate(burst)[0].crc_ok for burst in bursts])


@pytest.mark.parametrize(("ebn0_db", "size"), [(10, 170), (20, 200), (30, 275), (40, 410)])
def test_a_faithful_code_is_small_and_exact_to_below_the_noise(ebn0_db, size):
    heard = bursts(ebn0_db)
    assert mean_size(heard) <= size
    assert np.mean([error_in_noise(burst) for burst in heard]) == pytest.approx(0.25, abs=0.03)


def test_the_gain_track_follows_fading_and_wander():
    heard = [b for b in bursts(35, fading=0.3, wander_rad=0.3) if b.crc_ok and not b.collided]
    assert len(heard) > 50 and mean_size(heard) < 350


def test_a_faithful_code_keeps_the_message_and_its_measurements():
    for burst in bursts(20, message_types=(1, 5, 8), h_spread=0.04, bt_spread=0.1):
        again = decode(encode(burst))
        for name in ("payload", "channel", "toa_s", "unix_time", "collided"):
            assert getattr(again, name) == getattr(burst, name)
        for name in ("snr_db", "freq_offset_hz"):
            assert round(getattr(again, name), 1) == round(getattr(burst, name), 1)
        np.testing.assert_array_equal(again.symbols, burst.symbols)
        assert (again.h, again.bt) == pytest.approx((burst.h, burst.bt), abs=0.003)
        assert again.noise_power == pytest.approx(burst.noise_power, rel=0.03)
        assert again.samples.shape == burst.samples.shape


def test_the_rebuilt_waveform_gives_nearly_the_same_time_of_arrival():
    errors = [
        [arrival_by_correlation(b) - sent.toa_s for b in (burst, decode(encode(burst)))]
        for burst, sent in received(20, seconds=8)
    ]
    original, rebuilt = np.sqrt(np.mean(np.square(errors), axis=0))
    assert original < 500e-9 and rebuilt < 1.2 * original


def test_correlation_corrects_a_wrong_time_of_arrival():
    burst = bursts()[0]
    late = changed(burst, samples=sparseais.modulate(burst.symbols, burst.h, burst.bt, 0.3))
    assert (arrival_by_correlation(late) - late.toa_s) * 9600 == pytest.approx(0.3, abs=0.002)


def test_a_failed_burst_is_kept_for_a_later_decoder():
    failed = [burst for burst in bursts(4.5) if not burst.crc_ok]
    assert len(failed) > 10 and mean_size(failed) <= 280
    heard = [unread(burst) for burst in bursts(6, seconds=8)]
    assert decodable(decode(encode(b)) for b in heard) > decodable(heard) - 0.08


def test_atoms_predict_a_strong_burst_whose_bits_are_unknown():
    heard = [unread(burst) for burst in bursts(20)[:20]]
    assert all(encode(burst).dictionary for burst in heard) and mean_size(heard) <= 280
    assert max(map(error_in_noise, heard)) < 0.1
    assert not any(encode(burst).dictionary for burst in bursts(35))


def test_dictionary_mode_needs_no_bits():
    pairs = received(20)
    codes = [encode(burst, "dictionary") for burst, _ in pairs]
    assert [code.data for code in codes] == [encode(unread(b), "dictionary").data for b, _ in pairs]
    assert np.mean([len(code.data) for code in codes]) <= 90
    errors = [squared_error(decode(c), sent) for c, (_, sent) in zip(codes, pairs, strict=True)]
    assert 10 * np.log10(np.mean(errors)) <= -24
    assert decodable(map(decode, codes)) == 1


def test_dictionary_mode_loses_under_a_decibel():
    heard = bursts(6.5, seconds=8)
    assert mean_size(heard, "dictionary") <= 90
    coded = decodable(decode(encode(burst, "dictionary")) for burst in heard)
    assert coded >= decodable(bursts(5.5, seconds=8)) - 0.03


def test_paper_mode_works_only_on_its_training_signals():
    pairs = received(20, seconds=3)
    seen, unseen = pairs[:64], pairs[64:]
    dictionary = training.train(training.vectors_of((b for b, _ in seen), "paper"), "paper")

    def error_rate(pairs):
        rebuilt = ((decode(encode(burst, "paper", dictionary)), sent) for burst, sent in pairs)
        return np.mean([bit_errors(*pair)[0] for pair in rebuilt]) / 168

    assert error_rate(seen) < 0.1 and error_rate(unseen) > 0.25


@pytest.mark.parametrize("is_read", [True, False])
def test_several_antennas_become_one_waveform_and_a_response(is_read):
    rng = np.random.default_rng(1)
    burst = bursts(60)[0]
    gains = np.array([0, 1, 0.8j, -1.1, 0.5 - 0.5j])
    clean = burst.samples / burst.response[0]
    noise = rng.standard_normal((5, 2 * len(clean))).view(complex) * 0.1
    burst = changed(burst, samples=np.outer(gains, clean) + noise, noise_power=0.02, snr_db=23)
    burst = changed(burst, response=gains, response_variance=2e-5) if is_read else unread(burst)
    again = decode(encode(burst))
    assert again.antennas == 1 and again.response_variance == pytest.approx(2e-5, rel=0.1)
    turn = gains[1] / again.response[1]
    np.testing.assert_allclose(again.response * turn, gains, atol=1e-3 if is_read else 0.02)
    left = again.samples * abs(turn) / turn - np.linalg.norm(gains) * clean
    assert in_band_power(left) < 1.5 * burst.noise_power


@pytest.mark.parametrize("scale", [1e-12, 1e9])
@pytest.mark.parametrize("mode", MODES[:2])
def test_codes_do_not_depend_on_scale(scale, mode):
    burst = bursts()[0]
    scaled = changed(burst, samples=burst.samples * scale, noise_power=burst.noise_power * scale**2)
    wanted = decode(encode(burst, mode)).samples
    error = decode(encode(scaled, mode)).samples / scale - wanted
    assert np.linalg.norm(error) < 0.01 * np.linalg.norm(wanted)


def test_a_message_without_a_waveform_is_kept():
    heard = changed(bursts()[0], samples=[], snr_db=np.nan, freq_offset_hz=np.nan, response=[])
    again = decode(encode(heard))
    assert again.payload == heard.payload and not len(again.samples)
    assert np.isnan([again.snr_db, again.freq_offset_hz]).all()


ANY = st.floats(width=32)


@given(
    st.sampled_from(MODES),
    st.integers(0, 300),
    st.integers(1, 3),
    st.lists(ANY, min_size=9, max_size=9),
    st.binary(max_size=133),
    st.booleans(),
)
def test_any_burst_gives_a_code_that_can_be_read(mode, length, antennas, values, payload, collided):
    scale, spike, gain, *rest = values
    with np.errstate(all="ignore"):
        samples = np.random.default_rng(length).standard_normal((antennas, length)) * scale
        samples[:, length // 2 : length // 2 + 1] = spike
        samples = samples.astype(np.complex64)
    names = ("noise_power", "snr_db", "freq_offset_hz", "h", "bt", "response_variance")
    burst = changed(sparseais.Burst(), **dict(zip(names, rest, strict=True)))
    burst = changed(burst, samples=samples, payload=payload, collided=collided, response=[gain] * 2)
    again = decode(encode(burst, mode))
    assert np.isfinite(again.samples).all()
    assert again.payload == (payload if mode == "faithful" else b"")
    assert mode == "paper" or len(again.samples) == length


@given(st.sampled_from(MODES), st.data())
def test_a_damaged_code_is_refused_or_read_within_the_limits(mode, data):
    code = encode(bursts(6)[data.draw(st.integers(0, 9))], mode)
    for _ in range(10):
        damaged = bytearray(code.data)
        damaged[data.draw(st.integers(0, len(damaged) - 1))] = data.draw(st.integers(0, 255))
        damaged = bytes(damaged[data.draw(st.sampled_from([0, 0, 1, 999])) :])
        try:
            assert len(decode(Code(damaged, code.dictionary)).samples) <= 8192
        except ValueError as error:
            assert "sparse code" in str(error)


def test_a_dictionary_is_stored_to_8_bits():
    atoms = np.exp(1j * np.outer(np.arange(5), np.arange(16))) * [[1], [2], [1e-20], [1e20], [5]]
    again = Dictionary(Dictionary.of(atoms).stored)
    np.testing.assert_allclose(again.atoms, atoms / abs(atoms) / 4, atol=2e-3)


STORED = Dictionary.of(np.ones((3, 16))).stored


@pytest.mark.parametrize(
    ("stored", "message"),
    [
        (b"", "not a dictionary"),
        (STORED.replace(b"\r\n", b"\n"), "not a dictionary"),
        (STORED[:-1], "cut short"),
        (STORED[:16] + b"\2" + STORED[17:], "later release"),
        (STORED[:17] + b"\0" + STORED[18:], "entries"),
        (STORED[:18] + b"\0\0", "atoms"),
        (STORED[:-32] + bytes(32), "zero"),
    ],
)
def test_a_damaged_dictionary_is_refused(stored, message):
    with pytest.raises(ValueError, match=message):
        Dictionary(stored)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda b: encode(b, "lossless"), "mode is"),
        (lambda b: encode(b, "paper", Dictionary(STORED)), "another mode"),
        (lambda b: encode(changed(b, samples=np.ones(8193))), "8,192"),
        (lambda b: encode(changed(b, samples=np.ones((65, 9)))), "64 antennas"),
        (lambda b: encode(changed(b, toa_s=np.nan)), "time"),
        (lambda b: decode(Code(encode(b, "dictionary").data)), "lacks its dictionary"),
        (lambda b: arrival_by_correlation(unread(b)), "decoded"),
        (lambda b: arrival_by_correlation(changed(b, samples=b.samples * np.nan)), "finite"),
        (lambda b: arrival_by_correlation(b.samples), "must be a Burst"),
        (lambda b: encode(b.to_pdu()), "must be a Burst"),
        (lambda b: encode(b, dictionary=np.eye(16)), "Dictionary or its path"),
        (lambda b: decode(encode(b).data), "must be a Code"),
        (lambda b: demodulate(encode(b)), "must be a Burst"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(bursts()[0])
