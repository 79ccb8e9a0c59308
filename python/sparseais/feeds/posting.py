# SPDX-License-Identifier: GPL-3.0-or-later
"""Batches of messages by HTTP POST, in the forms that AIS-catcher's services take."""

import base64
import gzip
import http.client
import math
import secrets
import ssl
import time
from typing import Any

import orjson
from gnuradio import sparseais

from ..errors import InputError
from ..station import Station
from .destination import Destination
from .dialects import compact_time
from .link import TIMEOUT_S, Item, Link, Rejected

PERIOD_S = 10
# As AIS-catcher posts to Airframes, and as its manual feeds aprs.fi.
SLOW_PERIOD_S = 30
# An empty batch tells a service that the station is up.
HEARTBEAT_S = 60
# These answers blame the batch. After any other, such as 401 or 503, it is sent again.
_BAD_BATCH = (400, 413, 415, 422)
_PROTOCOLS = {"aiscatcher": "jsonaiscatcher", "airframes": "airframes"}
_CONTENT_TYPES = {"nmea": "text/plain", "json": "application/x-ndjson"}


class HttpLink(Link):
    """A redirection is never followed, since the password would go with it."""

    # Some 500 kB of JSON, and web servers often take no more than 1 MB.
    batch_size = 1000

    def __init__(
        self, target: Destination, station: Station, context: ssl.SSLContext | None
    ) -> None:
        self._target, self._station, self._context = target, station, context
        options, format = target.options, target.format
        self._id = options.id or station.name
        if format == "aprs" and not options.id:
            raise InputError("format=aprs needs your call sign as id")
        if options.position and station.latitude is None:
            raise InputError("position needs a --station with latitude and longitude")
        usual = SLOW_PERIOD_S if format in ("aprs", "airframes") else PERIOD_S
        self.period_s = usual if options.period is None else options.period
        self.idle_s = max(HEARTBEAT_S, self.period_s) if format in _PROTOCOLS else math.inf

    def connect(self) -> bool:
        return False

    def idle(self) -> None:
        self.send([])

    def send(self, items: list[Item]) -> int:
        target = self._target
        body, kind = self._body([line for _, line in items])
        headers = {"Content-Type": kind, "User-Agent": f"sparseais/{sparseais.__version__}"}
        if target.options.gzip or target.format == "airframes":
            body, headers["Content-Encoding"] = gzip.compress(body, 6), "gzip"
        if target.user is not None:
            login = f"{target.user}:{target.password or ''}".encode()
            headers["Authorization"] = f"Basic {base64.b64encode(login).decode()}"
        status = self._post(body, headers)
        if status // 100 != 2:
            # The server's own words may quote the path or the password.
            answer = f"the server answered {status} {http.client.responses.get(status, '')}"
            raise (Rejected if status in _BAD_BATCH else OSError)(answer.rstrip())
        return len(items)

    def _post(self, body: bytes, headers: dict[str, str]) -> int:
        host, port, context = self._target.host, self._target.port, self._context
        connection = (
            http.client.HTTPSConnection(host, port, timeout=TIMEOUT_S, context=context)
            if context
            else http.client.HTTPConnection(host, port, timeout=TIMEOUT_S)
        )
        try:
            connection.request("POST", self._target.path, body, {**headers, "Connection": "close"})
            with connection.getresponse() as response:
                return response.status
        except http.client.HTTPException:
            raise OSError("the server gave no answer in HTTP") from None
        finally:
            connection.close()

    def _body(self, lines: list[bytes]) -> tuple[bytes, str]:
        """With its content type."""
        format = self._target.format
        if format in _CONTENT_TYPES:
            return b"".join(lines), _CONTENT_TYPES[format]
        messages = orjson.Fragment(b"[%b]" % b",".join([line.rstrip() for line in lines]))
        now = compact_time(time.time())
        if format in _PROTOCOLS:
            batch = {"protocol": _PROTOCOLS[format], "encodetime": now, **self._sender()}
            return orjson.dumps(batch | {"msgs": messages}), "application/json"
        group = {"path": [{"name": self._id}], "msgs": messages}
        return _form("jsonais", {"protocol": "jsonais", "encodetime": now, "groups": [group]})

    def _sender(self) -> dict[str, Any]:
        sender: dict[str, Any] = {"stationid": self._id} if self._id else {}
        if self._target.options.position:
            station = self._station
            sender |= {"station_lat": station.latitude, "station_lon": station.longitude}
        receiver = {"description": f"sparseais {sparseais.__version__}"}
        return sender | {"receiver": receiver, "device": {}}


def _form(name: str, content: Any) -> tuple[bytes, str]:
    boundary = secrets.token_hex(16)
    head = (
        f'--{boundary}\r\nContent-Disposition: form-data; name="{name}"\r\n'
        "Content-Type: application/json\r\n\r\n"
    )
    body = head.encode() + orjson.dumps(content) + f"\r\n--{boundary}--\r\n".encode()
    return body, f"multipart/form-data; boundary={boundary}"
