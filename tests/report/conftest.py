# SPDX-License-Identifier: GPL-3.0-or-later
import socket
from types import SimpleNamespace

import pytest
from gnuradio import sparseais
from gnuradio.sparseais.archive import ArchiveWriter
from gnuradio.sparseais.ships import Ships
from gnuradio.sparseais.simulation import circle
from gnuradio.sparseais.simulation.files import station_of
from gnuradio.sparseais.sparse import encode
from gnuradio.sparseais.web import LivePage


@pytest.fixture(scope="session")
def harbour(tmp_path_factory):
    """An array's scene with two liars, and its archive, made without a station."""
    folder = tmp_path_factory.mktemp("report")
    sim = sparseais.simulate(15, antennas=circle(5, 0.7), liars=2 / 30, ebn0_span_db=15)
    writer = ArchiveWriter(folder / "harbour.sqlite")
    writer.append([encode(burst) for burst in sparseais.receive(sim.samples, 96e3)])
    writer.close()
    station_of(sim.scene).save(folder / "station.toml")
    return SimpleNamespace(
        sent=sim.sent,
        liars=sorted({burst.mmsi for burst in sim.sent if burst.liar}),
        archive=folder / "harbour.sqlite",
        station=folder / "station.toml",
    )


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture
def station(port, tmp_path):
    """A live page, on a model and a status that the test fills."""
    feed = {"name": "UDP localhost:1", "state": "up", "error": None}
    feed |= dict.fromkeys(("sent", "dropped", "filtered", "queued", "reconnections"), 3)
    status = {"source": "rtlsdr", "health": "ok", "noise_dbfs": -61.5, "feeds": [feed]}
    page, ships = LivePage(str(port)), Ships((54, 7))
    with page.serving(ships, lambda: status):
        yield SimpleNamespace(url=page.url, port=port, ships=ships, status=status, page=page)
