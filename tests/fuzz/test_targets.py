"""The fuzz targets, on a few seeded changes to their seeds. `python -m tools.fuzz` searches further."""

from importlib import import_module

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tools.fuzz import TARGETS

SIGNS = st.text(' \t\n"\\[]{},;:=%$#-./019é', max_size=4).map(str.encode)
EDITS = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 8), SIGNS | st.binary(max_size=3)), max_size=3)


@pytest.mark.parametrize("name", TARGETS)
def test_seeds(name):
    """What a search has found is kept among them."""
    target = import_module(f"tools.fuzz.{name}")
    for data in target.SEEDS:
        target.check(data)


@pytest.mark.parametrize("name", TARGETS)
@settings(max_examples=30)
@given(choice=st.integers(0, 99), edits=EDITS)
def test_changed_seeds(name, choice, edits):
    target = import_module(f"tools.fuzz.{name}")
    data = target.SEEDS[choice % len(target.SEEDS)]
    for place, dropped, added in edits:
        at = int(place * len(data))
        data = data[:at] + added + data[at + dropped :]
    target.check(data)


@settings(max_examples=100)
@given(
    header=st.sampled_from(["text", "user,text", "text\tyear\t", '"user";"text";"id"']),
    body=st.lists(
        st.sampled_from(["ab", "1999", ",", ",", ";", "\t", " ", '"', '"a,b"', '""', "\n", "\n", "é", "```"])
    ),
)
def test_odd_rows_under_a_sound_header(header, body):
    import_module("tools.fuzz.tables").check(f"{header}\n{''.join(body)}".encode())
