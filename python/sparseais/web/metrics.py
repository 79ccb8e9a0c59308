# SPDX-License-Identifier: GPL-3.0-or-later
"""The station's figures, in Prometheus's text format."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from ..ships.alerts import VERDICTS
from .site import Site

_COUNTS = {
    "messages": ("messages", "Messages heard."),
    "aided": ("aided_messages", "Messages that needed the ship memory."),
    "collided": ("collided_bursts", "Bursts that overlapped another."),
    "failed": ("failed_bursts", "Bursts that failed the CRC."),
}
_GAUGES = {
    "uptime_s": ("uptime_seconds", "Time since the station started."),
    "noise_dbfs": ("noise_dbfs", "The noise floor in a channel."),
    "gain_db": ("gain_db", "The radio's gain."),
    "ppm": ("tuner_error_ppm", "How far the carriers lie from nominal."),
    "clipped_share": ("clipped_ratio", "The share of recent samples that clip."),
}


def metrics(site: Site) -> bytes:
    return generate_latest(_Station(site))


class _Station(Collector):
    def __init__(self, site: Site) -> None:
        self._site = site

    def collect(self) -> Iterator[Metric]:
        site, status = self._site, self._site.status()
        ships = site.shown()
        with site.model.lock:
            standing = Counter(kind for ship in ships for kind in ship.standing)
        yield _gauge("ships", "Ships on the map.", len(ships))
        yield _labelled("alerts", "Ships against which it stands.", "kind", VERDICTS, standing)
        for key, (name, about) in _COUNTS.items():
            yield CounterMetricFamily(f"sparseais_{name}", about, site.model.statistics.totals[key])
        if "health" in status:
            yield _gauge("healthy", "1 while nothing is wrong.", not status["troubles"])
        for key, (name, about) in _GAUGES.items():
            if status.get(key) is not None:
                yield _gauge(name, about, status[key])
        mishaps = CounterMetricFamily("sparseais_source_events", "Mishaps.", labels=["event"])
        for event, count in status.get("counters", {}).items():
            mishaps.add_metric([event], count)
        yield mishaps
        yield from _feeds(status.get("feeds", []))


def _gauge(name: str, about: str, value: float) -> Metric:
    return GaugeMetricFamily(f"sparseais_{name}", about, value)


def _labelled(name: str, about: str, label: str, keys: tuple[str, ...], of: Counter[str]) -> Metric:
    family = GaugeMetricFamily(f"sparseais_{name}", about, labels=[label])
    for key in keys:
        family.add_metric([key], of[key])
    return family


def _feeds(feeds: list[dict[str, Any]]) -> Iterator[Metric]:
    # Two feeds may have one name, once their credentials are left out.
    labels = ["feed", "number"]
    gauges = {"up": "1 while the feed works.", "queued": "Messages that wait for the feed."}
    for key in (*gauges, "sent", "dropped", "filtered", "reconnections"):
        kind = GaugeMetricFamily if key in gauges else CounterMetricFamily
        about = gauges.get(key, f"The feed's count of {key}.")
        family = kind(f"sparseais_feed_{key}", about, labels=labels)
        for number, feed in enumerate(feeds, 1):
            value = feed["state"] == "up" if key == "up" else feed[key]
            family.add_metric([feed["name"], str(number)], value)
        yield family
