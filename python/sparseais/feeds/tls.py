# SPDX-License-Identifier: GPL-3.0-or-later
"""TLS for the feeds that ask for it. The server's certificate and name are always checked."""

import os
import ssl

from ..errors import InputError
from .options import Options


def tls_context(options: Options) -> ssl.SSLContext:
    ca, cert, key = (p and os.path.expanduser(p) for p in (options.ca, options.cert, options.key))
    if key and not cert:
        raise InputError("key needs its cert")
    for path in filter(None, (ca, cert, key)):
        if not os.access(path, os.R_OK):
            raise InputError(f"cannot read {path}")
    try:
        context = ssl.create_default_context(cafile=ca or None)
        if cert:
            # With no password given, OpenSSL would wait for one to be typed.
            context.load_cert_chain(cert, key or None, password="")
    except OSError:
        raise InputError("ca, cert and key must be PEM files, and the key not encrypted") from None
    return context
