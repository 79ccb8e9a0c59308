# SPDX-License-Identifier: GPL-3.0-or-later
"""Every block's description, as GNU Radio Companion reads it."""

from pathlib import Path

import pmt
import pytest
import yaml
from gnuradio import gr, sparseais
from gnuradio.grc.core.platform import Platform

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


def dropped_in(platform, key, **values):
    """The block in a new flowgraph, and what the editor would mark in red on it."""
    flowgraph = platform.make_flow_graph()
    rate = flowgraph.new_block("variable")
    rate.params["id"].set_value("samp_rate")
    rate.params["value"].set_value("288e3")
    block = flowgraph.new_block(key)
    for name, value in {"id": "block", **values}.items():
        block.params[name].set_value(value)
    flowgraph.rewrite()
    block.validate()
    return block, [text for item, text in block.iter_error_messages() if not item.is_port]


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
    block, errors = dropped_in(
        platform, key, **{name: a_file_to_read(key, cli) for name in unnamed}
    )
    assert not errors
    names = {"samp_rate": 288e3}
    exec(f"{block.templates.render('imports')}\nmade = {block.templates.render('make')}", names)
    made = names["made"].to_basic_block()
    for callback in block.templates.render("callbacks"):
        exec(f"made.{callback}", names)

    for ports, signature, message_ports in (
        (block.sinks, made.input_signature(), made.message_ports_in),
        (block.sources, made.output_signature(), made.message_ports_out),
    ):
        streams = [port for port in ports if port.domain == "stream" and not port.hidden]
        assert signature.min_streams() <= len(streams) <= signature.max_streams() % 2**32
        drawn = {port.key for port in ports if port.domain == "message"}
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
