# SPDX-License-Identifier: GPL-3.0-or-later
import shutil
from types import SimpleNamespace

import pytest


@pytest.fixture
def disk(monkeypatch):
    """What every disk claims to have, in bytes."""
    usage = SimpleNamespace(total=10**9, free=10**9)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    return usage
