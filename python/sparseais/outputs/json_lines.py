# SPDX-License-Identifier: GPL-3.0-or-later
from .fields import message_fields

__all__ = ["message_fields"]
