# SPDX-License-Identifier: GPL-3.0-or-later
"""How often real ships break the standard, beside what the receiver expects.

With --write, the counts of these logs become the receiver's. Check them on other logs.
"""

import argparse
import gzip
import io
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from gnuradio.sparseais import read_nmea
from gnuradio.sparseais.sparseais_python import _judge, _Oddity

COUNTS = Path(__file__).parents[1] / "lib" / "ais" / "protocol" / "oddity_counts.h"
HEADER = """\
// SPDX-License-Identifier: GPL-3.0-or-later
// Written by benchmarks/oddities.py --write, from the logs
// {logs}.
#pragma once

namespace gr::sparseais::ais {{

/// In `ships`, each transmitter counts once, shared out evenly among what it sent.
struct Tally {{
    double messages, ships;
}};

// clang-format off
constexpr Tally counted_messages = {messages};

/// In the order of `Oddity`.
constexpr struct {{ Tally odd, all; }} counted_oddities[] = {{
{oddities}
}};

constexpr Tally counted_types[64] = {{
{types}
}};
// clang-format on

}} // namespace gr::sparseais::ais
"""


@dataclass
class Tally:
    messages: int = 0
    ships: float = 0

    def add(self, count: int, ships_total: int) -> None:
        self.messages += count
        self.ships += count / ships_total

    def __str__(self) -> str:
        return f"{{{self.messages}, {self.ships:.2f}}}"


def ships_of(path: Path) -> Iterator[list[bytes]]:
    """Each transmitter's messages. One heard only once may be a receiver's false message."""
    opener = gzip.open if path.suffix == ".gz" else io.open
    with opener(path, "rt", errors="replace") as file:
        messages = read_nmea(file.read(), faults=[])
    by_mmsi = defaultdict(list)
    for payload, _ in messages:
        by_mmsi[int.from_bytes(payload[1:5]) >> 2].append(payload)
    return (sent for sent in by_mmsi.values() if len(sent) > 1)


class Census:
    def __init__(self, ships: Iterable[list[bytes]]) -> None:
        self.messages = Tally()
        self.types: defaultdict[int, Tally] = defaultdict(Tally)
        self.odd: defaultdict[int, Tally] = defaultdict(Tally)
        self.all: defaultdict[int, Tally] = defaultdict(Tally)
        self.log_odds: list[float] = []
        self.costs: list[float] = []
        self.legal: list[bytes] = []
        for sent in ships:
            self._add(sent)

    def _add(self, sent: list[bytes]) -> None:
        self.messages.add(len(sent), len(sent))
        for kind, count in Counter(payload[0] >> 2 for payload in sent).items():
            self.types[kind].add(count, len(sent))
        findings, log_odds, costs = zip(*map(_judge, sent), strict=True)
        self.log_odds += log_odds
        self.costs += costs
        self.legal += [payload for payload, cost in zip(sent, costs, strict=True) if not cost]
        seen = Counter(finding for found in findings for finding in found)
        for oddity in {oddity for oddity, _ in seen}:
            total = seen[oddity, True] + seen[oddity, False]
            self.all[oddity].add(total, total)
            self.odd[oddity].add(seen[oddity, True], total)


def write_counts(census: Census, logs: list[Path]) -> None:
    oddities = (
        f"    {{{census.odd[oddity.value]}, {census.all[oddity.value]}}}, // {name}"
        for name, oddity in _Oddity.__members__.items()
    )
    COUNTS.write_text(
        HEADER.format(
            logs=", ".join(log.name.partition(".")[0] for log in logs),
            messages=census.messages,
            oddities="\n".join(oddities),
            types="\n".join(f"    {census.types[kind]}, // {kind}" for kind in range(29)),
        )
    )


def report(census: Census) -> None:
    print(f"{census.messages.messages} messages of {census.messages.ships:.0f} transmitters")
    print(f"{'':20} {'by message':>10} {'by ship':>10} {'expected':>10}")
    for name, oddity in _Oddity.__members__.items():
        odd, whole = census.odd[oddity.value], census.all[oddity.value]
        if whole.messages:
            shares = odd.messages / whole.messages, odd.ships / whole.ships, oddity.rate
            print(f"{name:20}", *(f"{share:10.3%}" for share in shares))
    costs = np.array([cost for cost in census.costs if cost > 0])
    print(f"odd messages: {len(costs) / len(census.costs):.2%}")
    if len(costs):
        print(f"their cost in nats: median {np.median(costs):.1f}, most {costs.max():.1f}")
    random = np.random.default_rng(1)
    noise = [_judge(random.bytes(21))[1] for _ in range(20_000)]
    for name, log_odds in (("these messages", census.log_odds), ("168 random bits", noise)):
        median, above = np.median(log_odds), np.mean(np.array(log_odds) > 0)
        print(f"log odds of {name}: median {median:.1f}, above 0 for {above:.2%}")


def report_handicaps(legal: list[bytes]) -> None:
    """A wrong reading that passes the CRC has three errors or more, each of two bits."""
    random, costs = np.random.default_rng(1), []
    for index in random.integers(len(legal), size=20_000):
        bits = np.unpackbits(np.frombuffer(legal[index], np.uint8), bitorder="little")
        with_crc = np.pad(bits, (0, 18))
        for place in random.integers(len(bits) + 16, size=3):
            with_crc[[place, place + 2]] ^= 1
        costs.append(_judge(np.packbits(with_crc[: len(bits)], bitorder="little").tobytes())[2])
    print("false messages, over those of a decoder that refuses every oddity:")
    for share in (1, 0.5, 0.15, 0):
        more = np.mean(np.exp(-share * np.array(costs))) / np.mean(np.array(costs) == 0)
        print(f"    {more:.2f} with a handicap of {share:g} times the cost")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="+", type=Path, help="of NMEA sentences; may be gzipped")
    parser.add_argument("--write", action="store_true", help=f"rewrite {COUNTS.name}")
    options = parser.parse_args()
    census = Census(ship for log in options.logs for ship in ships_of(log))
    if options.write:
        write_counts(census, options.logs)
    else:
        report(census)
        report_handicaps(census.legal)


if __name__ == "__main__":
    main()
