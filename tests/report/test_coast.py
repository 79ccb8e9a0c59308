# SPDX-License-Identifier: GPL-3.0-or-later
import json

import numpy as np
import pytest
from gnuradio.sparseais.web import coast
from matplotlib.path import Path


def is_land(place, zoom):
    x, y = coast.tile_of(place, zoom)
    north = 0.5 - np.arcsinh(np.tan(np.radians(place[0]))) / (2 * np.pi)
    point = (np.array([place[1] / 360 + 0.5, north]) * 2**zoom - (x, y)) * coast.LEVELS[zoom].extent
    rings = (np.reshape(ring, (-1, 2)).cumsum(0) for ring in json.loads(coast.tile(zoom, x, y)))
    return sum(Path(ring).contains_point(point) for ring in rings) % 2 == 1


@pytest.mark.parametrize("zoom", coast.LEVELS)
def test_continents_lakes_and_oceans_at_every_zoom(zoom):
    land = [(50, 90), (-25, 135), (40, -100), (67, 179.9), (67, -179.9), (-80, 10)]
    water = [(30, -40), (47.6, -87.5), (0, 179.99), (43, 34)]
    assert [is_land(place, zoom) for place in land + water] == [True] * 6 + [False] * 4


def test_the_finest_tiles_show_a_harbours_approaches():
    golden_gate, presidio, angel_island = (37.818, -122.479), (37.797, -122.47), (37.861, -122.432)
    assert [is_land(p, 9) for p in (golden_gate, presidio, angel_island)] == [False, True, True]
