# SPDX-License-Identifier: GPL-3.0-or-later
import numpy as np


def circle(count, radius):
    """East and north of antennas numbered clockwise from north."""
    turns = 2 * np.pi * np.arange(count) / count
    return radius * np.column_stack([np.sin(turns), np.cos(turns)])


def rms(values):
    return float(np.sqrt(np.mean(np.square(values))))


def turn(degrees):
    """The same angles within 180 degrees of zero."""
    return (np.asarray(degrees) + 180) % 360 - 180
