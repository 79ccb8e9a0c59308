# SPDX-License-Identifier: GPL-3.0-or-later
"""Every block's description, as GNU Radio Companion reads it."""

from pathlib import Path
from types import SimpleNamespace

import pmt
import pytest
import yaml
from gnuradio import blocks, gr, sparseais
from gnuradio.grc.core.platform import Platform
from support.lines import free_port

ROOT = Path(__file__).parents[2]
BLOCKS = {
    description["id"]: description
    for description in (yaml.safe_load(path.read_text()) for path in sorted(ROOT.glob("grc/*.yml")))
    if isinstance(description, dict)
}
each_block = pytest.mark.parametrize("key", BLOCKS)


@pytest.fixture(scope="module")
def platform():
    platform = Platform(version=gr.version(), prefs=gr.prefs())
    platform.build_library([f"{gr.prefix()}/share/gnuradio/grc/blocks", str(ROOT / "grc")])
    return platform


def dropped_in(platform, key, samp_rate="288e3", **values):
    """The block in a new flowgraph, and what the editor would mark in red on it."""
    flowgraph = platform.make_flow_graph()
    rate = flowgraph.new_block("variable")
    rate.params["id"].set_value("samp_rate")
    rate.params["value"].set_value(samp_rate)
    block = flowgraph.new_block(key)
    for name, value in {"id": "block", **values}.items():
        block.params[name].set_value(value)
    flowgraph.rewrite()
    block.validate()
    return block, [text for item, text in block.iter_error_messages() if not item.is_port]


def built(block, samp_rate=288e3):
    """As a generated flowgraph makes it, with each of its callbacks called once."""
    names = {"samp_rate": samp_rate, "self": SimpleNamespace()}
    render = block.templates.render
    exec(f"{render('imports')}\nself.block = {render('make')}", names)
    for callback in render("callbacks"):
        exec(f"self.block.{callback}", names)
    return names["self"].block


def a_file_to_read(key, cli):
    scene = sparseais.simulate(seconds=0.2).save("scene", "cu8")
    if "archive" not in key:
        return str(scene)
    cli("decode", scene, "--archive", "scene.sqlite")
    return "scene.sqlite"


@each_block
def test_it_is_documented(key):
    description = BLOCKS[key]
    assert description["category"] == "[Sparse AIS]"
    assert len(description["documentation"].split()) > 20
    assert f"| {description['label']} |" in (ROOT / "docs/blocks.md").read_text()


@each_block
def test_its_defaults_make_a_block_with_the_ports_that_are_drawn(
    key, platform, cli, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    files = [each["id"] for each in BLOCKS[key]["parameters"] if each["dtype"] == "file_open"]
    unnamed = [name for name in files if name == "path"]
    values = {name: a_file_to_read(key, cli) for name in unnamed}
    if key == "sparseais_map_sink":
        values["address"] = str(free_port())
    block, errors = dropped_in(platform, key, **values)
    assert not errors
    kept = built(block)
    made = kept.to_basic_block()

    for ports, signature, message_ports in (
        (block.sinks, made.input_signature(), made.message_ports_in),
        (block.sources, made.output_signature(), made.message_ports_out),
    ):
        streams = [port for port in ports if port.domain == "stream" and not port.hidden]
        assert signature.min_streams() <= len(streams) <= signature.max_streams() % 2**32
        drawn = {port.key for port in ports if port.domain == "message"}
        drawn = {key for key in drawn if not made.message_port_is_hier(pmt.intern(key))}
        assert drawn <= set(pmt.to_python(message_ports()))


@each_block
def test_asserts_catch_wild_numbers(key, platform):
    numbers = [
        each["id"]
        for each in BLOCKS[key]["parameters"]
        if each["dtype"] in ("int", "real", "float") and "options" not in each
    ]
    errors = (dropped_in(platform, key, **{name: "-1000000"})[1] for name in numbers)
    assert not numbers or any("Assertion" in text for texts in errors for text in texts)


@pytest.mark.parametrize("rate", ["96e3", "250e3"])
def test_a_source_and_a_receiver_agree_by_default(rate, platform):
    source, receiver = (
        built(dropped_in(platform, f"sparseais_{key}", rate, **values)[0], float(rate))
        for key, values in (("gmsk_source", {"seconds": "1"}), ("receiver", {}))
    )
    top, sent = gr.top_block(), blocks.message_debug()
    top.connect(source, receiver)
    top.msg_connect(source, "sent", sent, "store")
    top.run()
    assert receiver.status().messages == sent.num_messages() > 20


@pytest.mark.parametrize("key", ["sparseais_gmsk_source", "sparseais_receiver"])
def test_the_editors_usual_rate_is_refused_with_the_cure(key, platform):
    (error,) = dropped_in(platform, key, "32000")[1]
    assert "Set Sample rate to 96e3" in error
