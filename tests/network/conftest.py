# SPDX-License-Identifier: GPL-3.0-or-later
from support.servers import tls  # noqa: F401
