# SPDX-License-Identifier: GPL-3.0-or-later
from support.listening import mock_environment

__all__ = ["mock_environment"]
