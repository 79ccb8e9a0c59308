# SPDX-License-Identifier: GPL-3.0-or-later
import subprocess
import sys
from pathlib import Path

from support.mock_radios import MockRtlTcp, MockTransmitter


def test_nothing_is_sent_without_the_word_that_it_is_cabled(mock_environment):
    with MockRtlTcp().start() as radio, MockTransmitter(radio).start() as sender:
        tests = Path(__file__).with_name("test_reception.py")
        options = [f"--radio={radio.name}", f"--transmitter={sender.name}"]
        done = subprocess.run(
            [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", tests, *options],
            env=mock_environment(radio),
            capture_output=True,
            text=True,
        )
    assert done.returncode == 1 and "Nothing was sent" in done.stdout
    assert not sender.calls and not radio.connections
