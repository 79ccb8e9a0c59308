# SPDX-License-Identifier: GPL-3.0-or-later
import os
import subprocess
import threading
from pathlib import Path

import pmt
import pytest
from gnuradio import blocks, gr, sparseais
from gnuradio.sparseais.message_block import MessageBlock

LIB = Path(__file__).parents[2] / "lib"


def test_a_stalled_block_holds_back_a_file_but_not_a_radio():
    stalled, released = MessageBlock("stalled"), threading.Event()
    stalled.add_input("bursts", lambda _: released.wait())
    top, source = gr.top_block(), blocks.message_strobe(pmt.PMT_T, 1000)
    top.msg_connect(source, "strobe", stalled, "bursts")
    top.start()
    try:
        for _ in range(1000):
            stalled._post(pmt.intern("bursts"), pmt.PMT_T)
        backlog = sparseais.Backlog(source.to_basic_block())
        backlog.wait_live()
        threading.Timer(0.05, released.set).start()
        backlog.wait()
        assert released.is_set()
    finally:
        released.set()
        top.stop()
        top.wait()


@pytest.mark.skipif(
    not os.environ.get("SPARSEAIS_SANITIZE"), reason="SPARSEAIS_SANITIZE is not set"
)
def test_it_is_clean_under_the_thread_sanitizer(tmp_path):
    sources = [Path(__file__).with_name("flow_control_race.cc"), LIB / "blocks/flow_control.cc"]
    flags = f"-std=c++17 -fsanitize=thread -g1 -rdynamic -DSPDLOG_FMT_EXTERNAL -I{LIB}".split()
    libraries = ["-lgnuradio-runtime", "-lgnuradio-pmt", "-lspdlog", "-lfmt", "-lboost_thread"]
    subprocess.run(["g++", *flags, *sources, *libraries, "-o", tmp_path / "race"], check=True)
    strict = os.environ | {"TSAN_OPTIONS": "halt_on_error=1"}
    done = subprocess.run([tmp_path / "race"], env=strict, capture_output=True, text=True)
    if "unexpected memory mapping" in done.stderr:
        pytest.skip("this kernel's addresses are too random for the sanitizer")
    assert done.returncode == 0, done.stderr
