# SPDX-License-Identifier: GPL-3.0-or-later
import shutil
import ssl
import subprocess
from types import SimpleNamespace

import pytest
from gnuradio.sparseais.feeds import feed


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(feed, "FIRST_RETRY_S", 0.02)
    monkeypatch.setattr(feed, "LAST_RETRY_S", 0.1)


@pytest.fixture(scope="session")
def tls(tmp_path_factory):
    """A certificate for 127.0.0.1 that signs itself, and a server's context with it."""
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    folder = tmp_path_factory.mktemp("tls")
    cert, key = folder / "cert.pem", folder / "key.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key]
    subprocess.run(["openssl", *request.split(), *names], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(cert, key)
    return SimpleNamespace(cert=cert, key=key, context=context)
