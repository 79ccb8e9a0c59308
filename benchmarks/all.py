# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs every benchmark, one after another."""

import argparse
import subprocess
import sys
from pathlib import Path

WITH_PEER = [
    "receiver",
    "sensitivity",
    "interference",
    "false_messages",
    "decode",
    "audio",
    "logs",
    "live_cpu",
]
OTHERS = [
    "listen",
    "gain",
    "feeds",
    "web",
    "batches",
    "simulator",
    "sparse",
    "archive",
    "archive_wear",
    "doa",
    "doa_accuracy",
    "bearings",
    "report",
    "station",
    "network",
    "hub",
    "together",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="smaller inputs")
    parser.add_argument("--peer", help="an AIS-catcher binary")
    options = parser.parse_args()
    failed = []
    for name in [*WITH_PEER, *OTHERS]:
        print(f"\n== {name}", flush=True)
        arguments = ["--quick"] * options.quick
        if options.peer and name in WITH_PEER:
            arguments += ["--peer", options.peer]
        script = Path(__file__).with_name(f"{name}.py")
        if subprocess.run([sys.executable, script, *arguments]).returncode:
            failed.append(name)
    sys.exit(f"failed: {', '.join(failed)}" if failed else None)


if __name__ == "__main__":
    main()
