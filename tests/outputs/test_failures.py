# SPDX-License-Identifier: GPL-3.0-or-later
import json

from gnuradio.sparseais.flowgraph import Outputs, Settings
from gnuradio.sparseais.message_block import MessageBlock
from support.lines import feed
from support.servers import message, run


def test_a_block_counts_every_exception_and_goes_on():
    errors = [ValueError("no burst"), *[KeyError("h")] * 3]

    def handle(_):
        if errors:
            raise errors.pop(0)
        block.handled = True

    block = MessageBlock("fragile")
    block.add_input("bursts", handle)
    assert block.trouble() is None
    feed(block, [message()] * 5)
    assert (block.rejected, block.failures, block.handled) == (1, 3, True)
    assert block.trouble() == "fragile failed on 4 messages, last with: KeyError: 'h'"


def test_a_watcher_adds_to_one_chain_s_records_and_its_failure_costs_no_message(tmp_path):
    outputs = Outputs(Settings(stdout=False, files=(str(log := tmp_path / "a.json"),)))
    outputs.watch(lambda record: record.update(inverse=1 / record["mmsi"]))
    run(outputs, [message(mmsi=0), message(mmsi=2)])
    run(outputs, [message(mmsi=2)])
    records = [json.loads(line) for line in log.read_text().splitlines()]
    assert [record.get("inverse") for record in records] == [None, 0.5, None]
    assert list(outputs.losses()) == ["the outputs failed on 1 message"]
