# SPDX-License-Identifier: GPL-3.0-or-later
"""The radio that a name on the command line stands for."""

from urllib.parse import urlsplit

from ..errors import InputError
from . import rtl_tcp
from .device import Device
from .heimdall import Heimdall
from .kraken_suite import KrakenSuite
from .link import Address
from .radio import Radio, Tuning

KRAKENS = {kind.scheme: kind for kind in (Heimdall, KrakenSuite)}
FORMS = (
    "rtlsdr[:SERIAL], soapy:driver=NAME[,...], usrp[:ARGS], "
    "rtl_tcp://HOST[:PORT], kraken://HOST[:PORT] or kraken2://HOST[:PORT]"
)
_NMEA_FORMS = "; or for NMEA, tcp://HOST:PORT, udp://[HOST:]PORT or a serial port"


def find_radio(name: str, tuning: Tuning) -> Radio:
    """Checks the name and the tuning. Nothing is opened yet."""
    kind, _, rest = name.strip().partition(":")
    kind, rest = kind.lower(), rest.removeprefix("//")
    if kind == "rtl_tcp":
        return rtl_tcp.RtlTcp(_address(rest, rtl_tcp.PORT), tuning)
    if kind in KRAKENS:
        return KRAKENS[kind](_address(rest, KRAKENS[kind].port), tuning)
    if kind == "rtlsdr":
        args = device_args(f"serial={rest}" if rest and "=" not in rest else rest)
        return Device(name, "soapy", {**args, "driver": "rtlsdr"}, tuning)
    if kind == "usrp":
        return Device(name, "usrp", device_args(rest), tuning)
    if kind == "soapy":
        args = device_args(rest)
        # Without one, SoapySDR asks every driver, and some of them search the network.
        if not args.get("driver"):
            raise InputError("name the SoapySDR driver, as in soapy:driver=airspy")
        return Device(name, "soapy", args, tuning)
    raise InputError(f"{name!r} is not a radio: name one as {FORMS}{_NMEA_FORMS}")


def device_args(text: str) -> dict[str, str]:
    pairs = [item.partition("=") for item in text.split(",") if item.strip()]
    if not all(key.strip() and equals for key, equals, _ in pairs):
        raise InputError(f"a device's arguments are KEY=VALUE with commas between, not {text!r}")
    return {key.strip(): value.strip() for key, _, value in pairs}


def _address(text: str, default_port: int) -> Address:
    try:
        url = urlsplit(f"//{text}")
        port = default_port if url.port is None else url.port
    except ValueError as error:
        raise InputError(f"{text!r} is not HOST or HOST:PORT") from error
    if url.path.strip("/") or url.query or url.username:
        raise InputError(f"{text!r} is not HOST or HOST:PORT")
    return Address.checked(url.hostname or "", port)
