"""A model's manifest. The input is `dotted.path=JSON`: a change, tried with the old checksum and with a right one."""

import json
from contextlib import suppress
from functools import cache

import datot
from datot.errors import DatotError
from datot.model.model import Model
from datot.model.versions import MANIFEST, _checksum

SEEDS = [
    b"hidden=[1]",
    b"format=2",
    b'parts.topics.arrays.alpha.dtype="<f4"',
    b'parts.users.arrays.tokens.dtype="O"',
    b"parts.users.arrays.tokens.shape=[1, 2]",
    b"parts.topics.arrays.psi.offset=64",
    b"parts.documents.bytes=10",
    b"time_axis.edges=[0, 1]",
    b'profiles={"smoothing": null}',
]


@cache
def _sound() -> tuple[Model, bytes]:
    rows = [{"user": f"u{n % 3}", "year": 2000 + n, "text": "cats dogs birds"[5 * (n % 2) :]} for n in range(6)]
    model = datot.fit(datot.read(rows), topics=2, sweeps=2)
    return model, bytes(model.stored.store.get(MANIFEST))


def _loaded(text: bytes) -> Model | None:
    stored = _sound()[0].stored
    stored.store.put(MANIFEST, text)
    with suppress(DatotError):
        return datot.load(stored.location)
    return None


def check(data: bytes) -> None:
    model, sound = _sound()
    assert _loaded(data) is None
    path, _, value = data.partition(b"=")
    part = manifest = json.loads(sound)
    try:
        *above, key = path.decode().split(".")
        for name in above:
            part = part[name]
        part[key] = json.loads(value)
        changed = json.dumps(manifest).encode()
    except (ValueError, LookupError, TypeError, RecursionError):
        return
    loaded = _loaded(changed)
    assert loaded is None or loaded.stored.manifest == model.stored.manifest
    del manifest["checksum"]
    if loaded := _loaded(json.dumps(manifest | {"checksum": _checksum(manifest)}).encode()):
        arrays = (part[name] for key, part in loaded.stored.parts.items() for name in manifest["parts"][key]["arrays"])
        assert not any(array.dtype.hasobject for array in arrays)
