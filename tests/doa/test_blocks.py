# SPDX-License-Identifier: GPL-3.0-or-later
import numpy as np
import pmt
import pytest
from gnuradio import blocks, gr, sparseais
from gnuradio.sparseais.doa import estimate_doa, simulate_snapshots
from support.snapshots import circle


def record(source, count, inputs=()):
    graph = gr.top_block()
    for port, signal in enumerate(inputs):
        graph.connect(blocks.vector_source_c(signal), (source, port))
    sinks = [blocks.vector_sink_c() for _ in source.gains()]
    for port, sink in enumerate(sinks):
        graph.connect((source, port), blocks.head(8, count), sink)
    graph.run()
    graph.disconnect_all()
    return np.array([sink.data() for sink in sinks], np.complex64)


def estimate(estimator, samples, widths=(512, 2, 2, 2)):
    """The messages, and each stream's vectors."""
    graph, store = gr.top_block(), blocks.message_debug()
    for port, row in enumerate(samples):
        graph.connect(blocks.vector_source_c(row), (estimator, port))
    sinks = [blocks.vector_sink_f(width) for width in widths]
    for port, sink in enumerate(sinks):
        graph.connect((estimator, port), sink)
    graph.msg_connect(estimator, "estimates", store, "store")
    graph.run()
    messages = [pmt.to_python(store.get_message(i)) for i in range(store.num_messages())]
    return messages, [np.reshape(s.data(), (-1, w)) for s, w in zip(sinks, widths, strict=True)]


def test_the_source_sends_what_the_function_returns():
    scene = {"correlation": 0.5, "seed": 7, "gain_error_db": 1, "levels_db": [0, -3]}
    sent = record(sparseais.ula_source(4, angles_deg=[-10, 40], snr_db=5, **scene), 20_000)
    assert np.array_equal(
        sent, simulate_snapshots([-10, 40], 5, elements=4, snapshots=20_000, **scene)
    )


def test_the_source_has_the_covariance_that_it_was_asked_for():
    source = sparseais.ula_source(3, 0.25, [30], snr_db=3, gain_error_db=2, phase_error_deg=90)
    samples = record(source, 50_000) / np.array(source.gains())[:, None]
    wave = np.exp(-0.25j * np.pi * np.arange(3))
    expected = np.outer(wave, wave.conj()) + 10**-0.3 * np.eye(3)
    assert np.cov(samples) == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize("correlation", [0, 0.6, 1])
def test_the_correlation_between_sources(correlation):
    samples = simulate_snapshots(
        [0, 90], np.inf, elements=2, snapshots=50_000, correlation=correlation
    )
    sources = np.array([[1, 1], [1, -1]]) @ samples
    assert abs(np.corrcoef(sources)[0, 1]) == pytest.approx(correlation, abs=0.02)


def test_the_source_takes_new_settings():
    source = sparseais.ula_source(6)
    record(source, 100)
    source.set_angles([40])
    source.set_levels([6])
    source.set_snr(30)
    source.set_spacing(0.3)
    with pytest.raises(ValueError, match="angles"):
        source.set_angles([np.nan])
    found = estimate_doa(record(source, 5000), spacing=0.3)
    assert found.angles_deg == pytest.approx([40], abs=0.05)
    assert (found.powers[0], found.noise_power) == pytest.approx((4, 1e-3), rel=0.05)


def test_ais_bursts_arrive_from_given_angles():
    ships = [sparseais.simulate(seconds=0.3, load=1, noise=False, seed=n).samples for n in (1, 2)]
    ships = [ship / np.std(ship) for ship in ships]
    source = sparseais.ula_source(5, angles_deg=[-30, 12], inputs=2)
    assert estimate_doa(record(source, 10**6, ships)).angles_deg == pytest.approx(
        [-30, 12], abs=0.1
    )


@pytest.mark.parametrize("snapshots", [50, 30_000])
def test_the_estimator_gives_one_estimate_per_block_on_every_port(snapshots):
    samples = simulate_snapshots(
        [-25, 5], elements=6, snapshots=3 * snapshots + 7, levels_db=[0, 6]
    )
    messages, (spectra, angles, powers, sigmas) = estimate(
        sparseais.grdoa_estimator(6, snapshots), samples
    )
    assert [message["offset"] for message in messages] == [0, snapshots, 2 * snapshots]
    for n, message in enumerate(messages):
        expected = estimate_doa(samples[:, n * snapshots : (n + 1) * snapshots])
        for name, stream in (("angles_deg", angles), ("powers", powers), ("sigmas_deg", sigmas)):
            assert message[name] == pytest.approx(getattr(expected, name))
            assert stream[n] == pytest.approx(getattr(expected, name))
        assert -90 + np.argmax(spectra[n]) * 180 / 511 == pytest.approx(5, abs=0.5)
        assert max(spectra[n]) == pytest.approx(10 * np.log10(powers[n, 1]), abs=0.1)
        assert np.median(spectra[n]) == pytest.approx(-10 - 10 * np.log10(6), abs=1.5)


def test_the_streams_keep_the_strongest_sources_and_pad_with_nan():
    three = simulate_snapshots([-40, 0, 40], snapshots=200, levels_db=[0, -6, 3])
    samples = np.hstack([three, simulate_snapshots([20], snapshots=200)])
    _, (_, angles) = estimate(sparseais.grdoa_estimator(10, 200), samples, (512, 2))
    assert angles == pytest.approx(np.array([[-40, 40], [20, np.nan]]), abs=0.3, nan_ok=True)


def test_a_calibrated_circle_with_messages_alone():
    places = circle(5, 0.38).tolist()
    source = sparseais.ula_source(5, angles_deg=[250], phase_error_deg=180, positions=places)
    estimator = sparseais.grdoa_estimator(5, 1000, positions=places)
    estimator.set_calibration(source.gains())
    messages, _ = estimate(estimator, record(source, 20_000), ())
    assert np.concatenate([m["angles_deg"] for m in messages]) == pytest.approx([250] * 20, abs=0.5)


def test_a_nan_costs_one_block():
    samples = simulate_snapshots([-25, 5], snapshots=150)
    samples[4, 70] = np.nan
    messages, (spectra, *_) = estimate(sparseais.grdoa_estimator(10, 50, method="paper"), samples)
    assert [len(message["angles_deg"]) for message in messages] == [2, 0, 2]
    assert "NaN" in messages[1]["error"]
    assert np.all(np.isfinite(spectra))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("ula_source", {"elements": 1}),
        ("ula_source", {"correlation": 2}),
        ("ula_source", {"inputs": 3}),
        ("ula_source", {"inputs": -1}),
        ("ula_source", {"snr_db": np.nan}),
        ("grdoa_estimator", {"antennas": 33}),
        ("grdoa_estimator", {"antennas": 4, "snapshots": 0}),
        ("grdoa_estimator", {"antennas": 4, "sources": 4}),
        ("grdoa_estimator", {"antennas": 4, "spacing": 1}),
        ("grdoa_estimator", {"antennas": 4, "sector": [1]}),
        ("grdoa_estimator", {"antennas": 4, "positions": [(0, 0), (0, 1)]}),
        ("grdoa_estimator", {"antennas": 4, "spectrum_points": 0}),
        ("grdoa_estimator", {"antennas": 4, "max_sources": 0}),
    ],
)
def test_bad_settings_are_refused(name, options):
    with pytest.raises(ValueError):
        getattr(sparseais, name)(**options)


def test_positions_outlast_a_change_of_spacing():
    places = [(0, 0.3), (0.3, 0), (0, -0.3), (-0.3, 0)]
    source = sparseais.ula_source(4, angles_deg=[200], snr_db=30, positions=places)
    source.set_spacing(0.4)
    graph, sinks = gr.top_block(), [blocks.vector_sink_c() for _ in places]
    for port, sink in enumerate(sinks):
        graph.connect((source, port), blocks.head(gr.sizeof_gr_complex, 100), sink)
    graph.run()
    found = sparseais.estimate_doa([sink.data() for sink in sinks], 1, positions=places)
    assert found.angles_deg == pytest.approx([200], abs=0.5)
