# SPDX-License-Identifier: GPL-3.0-or-later
"""Each antenna's gain and phase, fitted to the ships that agree with one another."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .geometry import CHANNELS, FREQUENCIES_HZ, Complexes, Geometry, Reals, turn
from .sightings import Table

# A site bends bearings by up to 12 degrees. A ship further than this from its claim is ignored.
WINDOW_DEG = 17
# The share of a response's power that may be left over, beyond noise, at its best bearing.
WORST_MISFIT = 0.2
# How far an antenna's phase is expected to lie from its mean, in radians: on each channel, from the
# tuner's filters, and in each band, from a metre's difference in cable over the 5 MHz between them.
CHANNEL_SPREAD, BAND_SPREAD = 0.14, 0.1
SAME_BAND = np.abs(FREQUENCIES_HZ[:, None] - FREQUENCIES_HZ) < 1e6
# What all channels share has no prior, and its radian only damps each step.
CHANNEL_PRECISION = np.linalg.inv(
    1 + BAND_SPREAD**2 * SAME_BAND + CHANNEL_SPREAD**2 * np.eye(len(CHANNELS))
)
FIRST_GUESSES = 12


def unit(vectors: Complexes) -> Complexes:
    return np.asarray(vectors / np.sqrt(np.sum(np.abs(vectors) ** 2, axis=-1, keepdims=True)))


def freedom(antennas: int) -> float:
    """Complex dimensions that a response has beyond its amplitude and its bearing."""
    return antennas - 1.5


@dataclass
class Comparison:
    """Each sighting as the array hears it under some gains."""

    measured_deg: Reals
    #: The claimed bearing less the measured one.
    deviations_deg: Reals
    #: The response over that of a perfect array at the measured bearing, as a complex logarithm.
    errors: Complexes
    misfits: Reals
    #: The variance of each entry of the unit response, from noise.
    noises: Reals
    agree: NDArray[np.bool_]

    @property
    def roughness(self) -> float:
        """The variance that the site adds to each entry of a unit response."""
        per_entry = self.misfits[self.agree] / freedom(self.errors.shape[1])
        return max(float(np.median(per_entry - self.noises[self.agree])), 0) + 1e-7


def compare(geometry: Geometry, table: Table, gains: Complexes) -> Comparison:
    """`gains` has a row per channel."""
    corrected = table.responses / gains[table.channels]
    powers = np.sum(np.abs(corrected) ** 2, axis=1)
    corrected /= np.sqrt(powers)[:, None]
    # The estimator would take a fainter antenna for dead. Such a response fits nothing anyway.
    corrected *= np.maximum(0.01 / np.abs(corrected), 1)
    measured = np.array(list(map(geometry.bearing, corrected, table.channels)))
    steering = geometry.steering(measured, table.channels)
    amplitudes = np.sum(corrected * steering.conj(), axis=1)
    misfits = np.maximum(1 - np.abs(amplitudes) ** 2, 0)
    noises = table.variances * np.mean(np.abs(gains) ** -2) / powers
    deviations = turn(table.claimed_deg - measured)
    agree = (np.abs(deviations) < WINDOW_DEG) & (misfits < WORST_MISFIT)
    errors = np.log(corrected / (steering * amplitudes[:, None]))
    return Comparison(measured, deviations, errors, misfits, noises, agree)


def guess_gains(geometry: Geometry, table: Table) -> Complexes:
    """Takes each of the clearest ships at its word in turn, and keeps what most others bear out."""
    offsets = np.arange(-WINDOW_DEG, WINDOW_DEG + 1)
    steering = geometry.steering(table.claimed_deg[:, None] + offsets, table.channels[:, None])
    phases = table.responses / np.abs(table.responses)
    implied = phases[:, None] * steering.conj()
    guesses = implied[np.argsort(table.variances)[:FIRST_GUESSES], WINDOW_DEG]
    likeness = np.abs(implied @ guesses.conj().T) - 0.1 * (offsets[:, None] / WINDOW_DEG) ** 2
    support = table.votes() @ np.maximum(likeness.max(axis=1) - 0.8, 0)
    best = guesses[np.argmax(support)]
    gains = np.median(np.abs(table.responses), axis=0) * best / np.abs(best)
    return np.tile(gains / np.mean(np.abs(gains)), (len(CHANNELS), 1))


def refine_gains(
    geometry: Geometry, table: Table, gains: Complexes, rounds: int
) -> tuple[Complexes, Reals]:
    """Better gains, and each channel's covariance of their phases, by reweighted least squares.

    What a response holds beyond its bearing measures the gains whatever the ship claims. The claims
    fix the rest, and count for less the more they scatter.
    """
    antennas = len(geometry)
    covariances = np.tile(np.eye(antennas), (len(CHANNELS), 1, 1))
    prior = np.kron(CHANNEL_PRECISION, np.eye(antennas))
    for _ in range(rounds):
        seen = compare(geometry, table, gains)
        if not seen.agree.any():
            break
        ships = table.rows(seen.agree)
        errors, deviations = seen.errors[seen.agree], seen.deviations_deg[seen.agree]
        rates = geometry.rates(seen.measured_deg[seen.agree], ships.channels)
        steepness = np.sum(rates**2, axis=1) + 1e-12

        # Cauchy weights: a variance grows with the error seen, so outliers count for little.
        entry_variances = seen.noises[seen.agree] + seen.roughness
        entry_variances += seen.misfits[seen.agree] / (4 * freedom(antennas))
        phase_variances = antennas * entry_variances / 2
        bearing_variances = phase_variances / steepness + ships.claim_sigmas_deg**2
        bearing_variances += np.median(deviations**2) + deviations**2 / 4

        along = rates[:, :, None] * rates[:, None] / steepness[:, None, None]
        weights = (np.eye(antennas) - 1 / antennas - along) / phase_variances[:, None, None]
        weights += along / (steepness * bearing_variances)[:, None, None]
        weights *= ships.votes()[:, None, None]
        pulls = np.einsum("imn,in->im", weights, errors.imag - rates * deviations[:, None])

        # The unknowns are each channel's phases, which the prior holds together.
        on_channel = np.eye(len(CHANNELS))[ships.channels]
        sums = np.tensordot(on_channel.T, weights, 1)
        normal = np.einsum("cmn,cd->cmdn", sums, np.eye(len(CHANNELS)))
        inverse = np.linalg.inv(normal.reshape(prior.shape) + prior)
        apart = np.angle(gains / gains[0])
        held = CHANNEL_PRECISION @ (apart - apart.mean(axis=0))
        steps = inverse @ (on_channel.T @ pulls - held).ravel()
        levels = np.average(errors.real, axis=0, weights=1 / phase_variances)
        gains = gains * np.exp(levels + 1j * steps.reshape(gains.shape))
        covariances = np.einsum("cmcn->cmn", inverse.reshape(normal.shape))
    return gains / np.mean(np.abs(gains)), covariances
