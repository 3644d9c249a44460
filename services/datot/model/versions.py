"""A model's location: numbered, immutable versions, of which the highest complete one is current.

A writer claims a number by creating a key, writes the parts, and writes the manifest last. Until then, readers
do not see the version. A later writer takes the claim of an unfinished one away, so a manifest that comes late
makes no version: below the current one, only those with their claims count.
"""

import hashlib
import json
import zlib
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from datot.errors import DamagedModelError, InputError, StoreError
from datot.store import MissingKeyError, Store

FORMAT = 1
KEPT_VERSIONS = 3
COPIES_AT_ONCE = 16
MARKER = "datot-model.json"
CLAIM = "claim"
MANIFEST = "manifest.json"
STATE = "state"
STATE_CHECKSUMS = "state/checksums.json"

Manifest = dict[str, Any]


class OvertakenError(StoreError):
    """A writer with a later number finished first. Nothing was published, and trying again may succeed."""


def check_writable(store: Store) -> None:
    """Refuse a location that holds anything but a model."""
    if store.folder is None:
        names = store.names()
    else:
        nearest = next(path for path in (store.folder, *store.folder.parents) if path.exists())
        if not nearest.is_dir():
            raise InputError(f"cannot keep a model in {store}: {nearest} is a file, and a model is a folder")
        names = [path.name for path in store.folder.iterdir()] if nearest == store.folder else []
    # A writer that was killed may have left half a marker, under a longer name.
    if MARKER not in names and not all(name.startswith(MARKER) for name in names):
        raise InputError(f"{store} is not empty and is not a datot model; choose a new or empty folder")


def claim(store: Store) -> None:
    """Mark a location as datot's, if it may be."""
    check_writable(store)
    store.create(MARKER, b'{"datot": "model"}\n')


def version_store(store: Store, number: int) -> Store:
    return store.child(_folder(number))


def all_versions(store: Store) -> list[Store]:
    """Finished or not, oldest first."""
    return [version_store(store, number) for number in _numbers(store)]


def current_version(store: Store) -> int:
    """The highest complete version. This is cheap enough to poll."""
    if store.folder and store.folder.is_file():
        raise InputError(f"{store} is a file, and a model is a folder")
    for number in reversed(_numbers(store)):
        if _is_complete(store, number):
            return number
    if MARKER in store.names():
        raise InputError(f"{store} has no finished model: no version has a {MANIFEST}; run the training again")
    raise InputError(f"there is no datot model at {store}")


def add_version(store: Store, write: Callable[[Store], Manifest], allow: Callable[[], None] = lambda: None) -> int:
    """Publish whatever `write` stores and describes as the next version, then delete old versions.

    `allow` may refuse by raising. It is called once no earlier writer can finish, so it sees what this version follows.
    """
    claim(store)
    number = max(_numbers(store), default=0) + 1
    while not version_store(store, number).create(CLAIM, b""):
        number += 1
    version = version_store(store, number)
    overtaken = OvertakenError(f"a newer version was published in {store} while this one was being written; try again")
    try:
        manifest = write(version) | {"format": FORMAT, "version": number}
        manifest["published"] = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        if CLAIM not in version.names():
            raise overtaken
        _settle_earlier(store, number)
        allow()
        version.put(MANIFEST, json.dumps(manifest | {"checksum": _checksum(manifest)}, indent=1).encode())
    except BaseException as error:
        with suppress(StoreError):
            if isinstance(error, StoreError) and CLAIM not in version.names():  # Its files went from under it.
                error = overtaken
            _delete(store, number)
        raise error
    late = False
    with suppress(StoreError):  # The version is published, and the next one will tidy up again.
        late = CLAIM not in version.names() and number < current_version(store)
        earlier = [other for other in _numbers(store) if other < number]
        kept = [other for other in earlier if _is_kept(store, other)][1 - KEPT_VERSIONS :]
        for other in {number} if late else set(earlier) - set(kept):
            _delete(store, other)
    if late:
        raise overtaken
    return number


def unless_void(store: Store, number: int) -> int:
    """The same number, unless its manifest came too late."""
    if _is_complete(store, number) and not _is_kept(store, number) and number < current_version(store):
        raise InputError(f"{store} has no version {number}: a later one was published before it was finished")
    return number


def kept_versions(store: Store) -> list[int]:
    """The complete versions, ending with the current one."""
    current = current_version(store)
    return [number for number in _numbers(store) if number < current and _is_kept(store, number)] + [current]


def keep_only(store: Store, version: int, parts: Collection[str]) -> int:
    """Delete all versions before one, finished or not, and return its number.

    Whoever took its claim may not have seen it, and may yet publish what it replaces. It is then repeated above them.
    """
    while not _is_kept(store, version):
        version = repeat_version(store, version, read_manifest(version_store(store, version)), {}, parts, version)
    version_store(store, version).flush()  # Or a power cut could leave no version at all.
    for number in _numbers(store):
        if number < version:
            _delete(store, number)
    return version


def delete_abandoned(store: Store) -> None:
    """Delete what overtaken writers have written since their versions were deleted. One that is killed leaves it."""
    current = current_version(store)
    for number in _numbers(store):
        if number < current and CLAIM not in version_store(store, number).names():
            _delete(store, number)


def require_current(store: Store, version: int | None) -> None:
    """Publishing over a newer version would undo it, and could bring back a user whom it has forgotten."""
    if version is not None and (current := current_version(store)) != version:
        raise InputError(f"{store} has moved on from version {version} to {current}: load it again")


def read_manifest(version: Store) -> Manifest:
    path = f"{version}/{MANIFEST}"
    try:
        manifest = json.loads(bytes(version.get(MANIFEST)))
    except (ValueError, RecursionError) as error:
        raise DamagedModelError(path, "it is not JSON") from error
    if not isinstance(manifest, dict) or manifest.pop("checksum", None) != _checksum(manifest):
        raise DamagedModelError(path, "it fails its checksum")
    if manifest.get("format") != FORMAT:
        raise InputError(f"{path} has format {manifest.get('format')}, and this datot reads format {FORMAT}")
    return manifest


def content_of(store: Store, number: int) -> Manifest:
    """Equal for a version and its copies."""
    try:
        return read_manifest(version_store(store, number)) | {"version": None, "published": None}
    except DamagedModelError:  # That is a reason to roll back, or to publish over it.
        return {"damaged": number}


def seal_state(version: Store) -> Manifest:
    """List the checksums of the state's files, apart from the manifest because they grow with the corpus."""
    state = version.child(STATE)
    checksums = {key: zlib.crc32(state.get(key)) for key in state.keys()}  # noqa: SIM118
    listing = json.dumps(checksums).encode()
    version.put(STATE_CHECKSUMS, listing)
    return {"checksum": zlib.crc32(listing), "bytes": sum(map(state.size, checksums))}


def read_state(version: Store, manifest: Manifest, receive: Callable[[str, memoryview], None] | None = None) -> bool:
    """Check each file of the state, and pass it on. False if the model was shared without its state."""
    checksums = _state_checksums(version, manifest)
    for key, checksum in checksums.items():
        data = _checked(version, key, checksum)
        if receive:
            receive(key, data)
    return bool(checksums)


def repeat_version(
    store: Store, number: int, manifest: Manifest, changes: Manifest, parts: Iterable[str], after: int
) -> int:
    """Publish a version again with a changed manifest, if `after` is still current. Its files are not read."""
    from concurrent.futures import ThreadPoolExecutor

    def write(version: Store) -> Manifest:
        folder = _folder(int(version.location.rpartition("/")[2]))

        def copy(key: str) -> None:
            try:
                store.copy(f"{_folder(number)}/{key}", f"{folder}/{key}")
            except MissingKeyError as error:
                require_current(store, after)
                raise DamagedModelError(f"{source}/{key}", "it is missing") from error

        with ThreadPoolExecutor(1 if store.folder else COPIES_AT_ONCE) as pool:
            list(pool.map(copy, [*parts, *_state_checksums(source, manifest)]))
        return manifest | changes

    source = version_store(store, number)
    require_current(store, after)
    if read_manifest(source) != manifest:
        raise InputError(f"{source} has been replaced since it was loaded: load it again")
    return add_version(store, write, lambda: require_current(store, after))


def _state_checksums(version: Store, manifest: Manifest) -> dict[str, int]:
    if not version.names(STATE):
        if MANIFEST not in version.names():
            raise InputError(f"{version} has been deleted since it was loaded, and its state with it: load it again")
        return {}
    own = manifest["state"]["checksum"]
    listed = json.loads(bytes(_checked(version, STATE_CHECKSUMS, own)))
    return {STATE_CHECKSUMS: own} | {f"{STATE}/{key}": checksum for key, checksum in listed.items()}


def _checked(version: Store, key: str, checksum: int) -> memoryview:
    try:
        data = version.get(key)
    except MissingKeyError as error:
        raise DamagedModelError(f"{version}/{key}", "it is missing") from error
    if zlib.crc32(data) != checksum:
        raise DamagedModelError(f"{version}/{key}", "it fails its checksum")
    return data


def _checksum(manifest: Manifest) -> str:
    return hashlib.sha256(json.dumps(manifest, sort_keys=True).encode()).hexdigest()


def _folder(number: int) -> str:
    return f"versions/{number:06}"


def _numbers(store: Store) -> list[int]:
    return sorted(int(name) for name in store.names("versions") if name.isdecimal() and name == f"{int(name):06}")


def _is_complete(store: Store, number: int) -> bool:
    return MANIFEST in version_store(store, number).names()


def _is_kept(store: Store, number: int) -> bool:
    return {CLAIM, MANIFEST} <= set(version_store(store, number).names())


def _settle_earlier(store: Store, number: int) -> None:
    """Before a version appears, decide which earlier ones count. The current one does, even if it has no claim."""
    numbers = _numbers(store)
    complete = [other for other in numbers if _is_complete(store, other)]
    for other in numbers:
        if other < number and other not in complete:
            version_store(store, other).delete(CLAIM)
    if complete and not _is_kept(store, complete[-1]):
        version_store(store, complete[-1]).put(CLAIM, b"")


def _delete(store: Store, number: int) -> None:
    version_store(store, number).delete(MANIFEST)  # First, so that no reader finds half a version.
    version_store(store, number).delete(CLAIM)
    store.clear(_folder(number))
