# SPDX-License-Identifier: GPL-3.0-or-later
import pytest
from gnuradio.sparseais.feeds import feed
from support.servers import tls  # noqa: F401


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(feed, "FIRST_RETRY_S", 0.02)
    monkeypatch.setattr(feed, "LAST_RETRY_S", 0.1)
