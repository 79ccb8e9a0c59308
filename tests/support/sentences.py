# SPDX-License-Identifier: GPL-3.0-or-later
"""Sentences for tests of logs and feeds."""

from datetime import UTC, datetime
from functools import reduce
from operator import xor

import pyais

NOON = int(datetime(2024, 2, 29, 12, tzinfo=UTC).timestamp())


def checksum(body):
    return f"{reduce(xor, body.encode(), 0):02X}"


def sealed(sentence):
    return f"{sentence}*{checksum(sentence[1:])}"


def tagged(tags, sentence):
    return f"\\{tags}*{checksum(tags)}\\{sentence}"


def encoded(**fields):
    (sentence,) = pyais.encode_dict(fields, sentence_type="VDM")
    return sentence


def report(mmsi=244_000_001, second=0):
    return encoded(type=1, mmsi=mmsi, second=second % 60, lat=54, lon=7)


def base_report(mmsi, unix_time):
    moment = datetime.fromtimestamp(unix_time, UTC)
    names = ("year", "month", "day", "hour", "minute", "second")
    return encoded(type=4, mmsi=mmsi, **{name: getattr(moment, name) for name in names})
