# SPDX-License-Identifier: GPL-3.0-or-later
import numpy as np
import pytest
from gnuradio.sparseais.errors import InputError
from gnuradio.sparseais.station import Station
from gnuradio.sparseais.units import parse_hertz
from hypothesis import given
from hypothesis import strategies as st

TEXT = """name = "Tórshavn"
latitude = 62.0
longitude = -6.77

[array]
positions = [[0, 0], [0.9, 0]]
facing = 180

[listen]
udp = ["localhost:10110"]
"""
STATION = Station(
    62, -6.77, "Tórshavn", ((0, 0), (0.9, 0)), 180, {"listen": {"udp": ["localhost:10110"]}}
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_reads_the_same_when_saved_on_windows(tmp_path, encoding, newline):
    (tmp_path / "s.toml").write_text(TEXT, encoding=encoding, newline=newline)
    assert Station.load(tmp_path / "s.toml") == STATION


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("latitude", "lattitude", "'lattitude'; did you mean 'latitude'"),
        ("facing", "Facing", r"'Facing' in \[array\]; did you mean 'facing'"),
        ("[listen]", "[lisen]", "did you mean 'listen'"),
        ("[listen]\n", "", r"'udp' in \[array\]"),
        ("62.0", "62,0", "line 2.*latitude = 62,0"),
        ("latitude ", "latitude\xa0", r"latitude\\xa0"),
        ("Tórshavn", "C:\\Users", "single quotes"),
        ("62.0", "162.0", "latitude must be"),
        ("62.0", "nan", "latitude must be"),
        ("62.0", '"62N"', "latitude must be"),
        ("latitude = 62.0", "", "both latitude and longitude"),
        ("[0.9, 0]", "[0.9]", r"\[east, north\] pairs"),
        ("[0.9, 0]", "[900, 0]", "metres"),
        ("[0.9, 0]", "[0, 0.0]", "one place"),
        (", [0.9, 0]", ", [1, 0]" * 16, "1 to 16"),
        ('["localhost:10110"]', "mqtt://me:secret@host", r"mqtt://\.\.\.'$"),
    ],
)
def test_a_fault_is_named(tmp_path, old, new, cause):
    (tmp_path / "s.toml").write_text(TEXT.replace(old, new), encoding="utf-8")
    with pytest.raises(InputError, match=f"s.toml: .*{cause}"):
        Station.load(tmp_path / "s.toml")


def test_one_antenna_is_no_array(tmp_path):
    (tmp_path / "s.toml").write_text("[array]\npositions = [[0, 0]]")
    assert Station.load(tmp_path / "s.toml") == Station()


def test_may_come_from_a_pipe(cli):
    done = cli(
        "decode", "-", "--station", "/dev/stdin", input="lattitude = 1", stdin=None, fails=True
    )
    assert "'lattitude'" in done.stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [(bytes(2 << 20), "over 1 MB"), (b"a = " + b"[" * 5000, "nested"), (b"# \xb0", "UTF-8")],
    ids=["huge", "nested", "latin-1"],
)
def test_another_kind_of_file_is_refused(tmp_path, content, cause):
    (tmp_path / "s.toml").write_bytes(content)
    with pytest.raises(InputError, match=f"s.toml: .*{cause}"):
        Station.load(tmp_path / "s.toml")


def test_takes_numpy_numbers(tmp_path):
    Station(np.float32(1), np.int64(2), positions=np.eye(2, dtype=int)).save(tmp_path / "s.toml")
    assert Station.load(tmp_path / "s.toml") == Station(1, 2, positions=((1, 0), (0, 1)))


OFFSET = st.floats(-100, 100)


@given(
    st.builds(
        Station,
        st.floats(-90, 90),
        st.floats(-180, 180),
        st.none() | st.text(st.characters(exclude_categories=["Cs", "Cc"])),
        st.lists(st.tuples(OFFSET, OFFSET), min_size=2, max_size=16, unique=True).map(tuple),
    )
)
def test_what_is_saved_loads_again(tmp_path_factory, station):
    station.save(path := tmp_path_factory.mktemp("station") / "s.toml")
    assert Station.load(path) == station


@pytest.mark.parametrize(
    "text", ["1536000", "1536k", "1.536M", "1.536e6", "1.536 MHz", "1536kS/s", "1_536_000.0"]
)
def test_hertz(text):
    assert parse_hertz(text) == 1_536_000


@pytest.mark.parametrize("text", ["", "0", "-5", "nan", "1e999", "1,536", "fast"])
def test_not_hertz(text):
    with pytest.raises(InputError, match="288k"):
        parse_hertz(text)
