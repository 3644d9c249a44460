"""The rules that the services rest on, each without a process."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from datot.cluster.epochs import claim_epoch, latest_epoch
from datot.cluster.exchange import Link, Place
from datot.cluster.locations import confined
from datot.errors import InputError
from datot.master.admission import upload_key
from datot.master.remote import balance
from datot.reducer.adder import MOST_HELD, Adder
from datot.rpc.arrays import BadPieceError, add_piece, take_piece
from datot.store import Store
from datot.v1.reducer_pb2 import Piece, Pieces

VALUES = st.sampled_from([0, 0, 0, 1, -1, 127, 128, -127, -128, -129]) | st.integers(-(2**62), 2**62)


def piece_of(values, **place):
    return take_piece(np.array(values, np.int64), Piece(**place))


@given(st.lists(VALUES, max_size=200))
def test_a_piece_carries_its_cells_and_empties_them(values):
    cells, received = np.array(values, np.int64), np.ones(len(values), np.int64)
    add_piece(received, take_piece(cells, Piece()))
    assert (received - 1).tolist() == values
    assert not cells.any()


@given(st.lists(VALUES, min_size=1, max_size=130), st.sampled_from(["present", "small", "large"]), st.data())
def test_a_garbled_piece_never_writes_outside_its_cells(values, field, data):
    piece, memory = piece_of(values), np.zeros(len(values) + 128, np.int64)
    garbled = bytearray(getattr(piece, field))
    at = data.draw(st.integers(0, len(garbled)))
    garbled[at : at + data.draw(st.integers(0, 1))] = data.draw(st.binary(max_size=1))
    setattr(piece, field, bytes(garbled))
    with suppress(BadPieceError):
        add_piece(memory[64:-64], piece)
    assert not memory[:64].any() and not memory[-64:].any()


@pytest.mark.parametrize(
    "piece",
    [
        Piece(size=4),
        Piece(size=3, present=(0b1000).to_bytes(8, "little"), small=b"\1"),
        Piece(size=3, present=(0b11).to_bytes(8, "little"), small=b"\1"),
        Piece(size=3, present=(0b1).to_bytes(8, "little"), small=b"\x80"),
        Piece(size=3, present=(0b1).to_bytes(8, "little"), small=b"\xff"),
    ],
    ids=["size", "a cell past the end", "a value short", "a large value short", "a negative count"],
)
def test_a_bad_piece_is_refused(piece):
    with pytest.raises(BadPieceError):
        add_piece(np.zeros(3, np.int64), piece, counts=True)


@pytest.mark.parametrize("mappers", [1, 3, 2 * MOST_HELD + 1])
def test_each_piece_is_added_once_in_any_order_of_arrival(mappers):
    random, steps, adder = np.random.default_rng(mappers), 4, Adder(mappers)
    values, outbox = random.integers(-200, 200, (mappers, steps, 70)), adder.join(0)
    sent = np.zeros(mappers, int)
    for mapper in random.permutation(np.repeat(range(mappers), steps)):
        for step in (sent[mapper], random.integers(sent[mapper] + 1)):  # The second is a repeat.
            adder.add(mapper, Pieces(pieces=[piece_of(values[mapper, step], step=step)]))
        sent[mapper] += 1
    adder.close()
    sums = [piece for data in iter(outbox.get, None) for piece in Pieces.FromString(data).pieces]
    assert sums == [piece_of(cells, step=step) for step, cells in enumerate(values.sum(axis=0))]


def test_a_link_skips_repeats_and_refuses_a_gap():
    link = Link(print, (Pieces(pieces=[Piece(step=step)]) for step in (1, 1, 2, 1, 4)))
    assert [link.receive(Place(step, 0, 0)).step for step in (1, 2)] == [1, 2]
    with pytest.raises(BadPieceError):
        link.receive(Place(3, 0, 0))


@given(st.lists(st.integers(1, 1000), min_size=6, max_size=60), st.lists(st.integers(1, 8), min_size=1, max_size=6))
def test_shards_are_balanced_by_tokens_a_thread(tokens, threads):
    shares = balance(tokens, threads)
    assert sorted(shard for share in shares for shard in share) == list(range(len(tokens)))
    loads = [sum(tokens[shard] for shard in share) / each for share, each in zip(shares, threads, strict=True)]
    assert 0 < min(loads) >= max(loads) - max(tokens) - 1e-6


def test_an_epoch_has_one_owner_and_an_old_number_gives_none(tmp_path):
    state = Store(tmp_path)
    assert [claim_epoch(state, 1, name) for name in (b"first", b"second", b"first")] == [True, False, True]
    assert all(claim_epoch(state, number, b"second") for number in range(2, 6))
    assert not claim_epoch(state, 2, b"first")
    assert latest_epoch(state) == 5


@pytest.mark.parametrize("root", ["/datot-test/data", "s3://bucket/data"])
def test_locations_stay_under_their_roots(root):
    roots, state = [root, f"{root}/state/uploads/mine"], f"{root}/state"
    for inside in ("logs/*.gz", "a..b", "state/uploads/mine/file"):
        assert confined(inside, roots, state) == confined(f"{root}/{inside}", roots, state) == f"{root}/{inside}"
    outside = ["", "..", "a/../../b", f"{root}base", f"{root}/../b", "/datot-test", "s3://bucket", "s3://other/data"]
    outside += ["https://host.invalid/data", f"file://{root}", "state", "state/uploads/theirs", "a\0"]
    if "://" in root:
        outside += ["%2e%2e/b", "a?b", "a#b", "..\\b", ".\t./b"]
    for location in outside:
        with pytest.raises(InputError, match="outside"):
            confined(location, roots, state)


@given(st.text("a./ %*\\\n", max_size=8))
def test_an_upload_stays_in_its_jobs_folder(name):
    try:
        key = upload_key(name)
    except InputError:
        return
    assert confined(key, ["s3://bucket/uploads/job"], "s3://bucket") == f"s3://bucket/uploads/job/{key}"
