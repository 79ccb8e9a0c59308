# SPDX-License-Identifier: GPL-3.0-or-later
"""The source as GNU Radio Companion writes it."""

import runpy
import subprocess

import numpy as np
import yaml
from gnuradio.sparseais import simulate
from gnuradio.sparseais.simulation import slotted_log


def test_a_log_interferers_and_a_variable_level_reach_the_block(tmp_path):
    simulate(4, schedule="standard", ships=100).save(tmp_path / "coast")
    log, out = tmp_path / "coast.truth.nmea", tmp_path / "out.cf32"
    source = {"sample_rate": "96e3", "seconds": "1", "ebn0_db": "level", "log_file": str(log)}
    source["interferers"] = "[dict(kind='voice', ebn0_db=3)]"
    blocks = [
        {"name": "level", "id": "variable", "parameters": {"value": "9"}},
        {"name": "source", "id": "sparseais_gmsk_source", "parameters": source},
        {"name": "sink", "id": "blocks_file_sink", "parameters": {"file": str(out)}},
    ]
    graph = {
        "options": {"parameters": {"id": "top", "generate_options": "no_gui"}, "states": {}},
        "blocks": [block | {"states": {}} for block in blocks],
        "connections": [["source", "0", "sink", "0"]],
        "metadata": {"file_format": 1},
    }
    (tmp_path / "top.grc").write_text(yaml.safe_dump(graph))
    subprocess.run(["grcc", "-o", tmp_path, tmp_path / "top.grc"], check=True)

    top = runpy.run_path(str(tmp_path / "top.py"))["top"]()
    top.set_level(6)
    top.run()
    top.sink.close()
    interferers = [{"kind": "voice", "ebn0_db": 3}]
    expected = simulate(1, ebn0_db=6, messages=slotted_log(log), interferers=interferers)
    assert expected.sent and np.allclose(
        np.fromfile(out, np.complex64), expected.samples, atol=1e-6
    )
