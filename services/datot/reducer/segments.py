"""Reading a segment that a mapper has stored. Kernels index with it unchecked, in publishing and in serving."""

from datot.arrays import Arrays
from datot.cluster.shapes import are_starts, is_table
from datot.corpus.corpus import Corpus
from datot.errors import StoreError
from datot.model.kernels.documents import LEADING_TOPICS
from datot.model.kernels.records import are_records
from datot.model.records import Grid
from datot.model.segments import Segment, grid_of
from datot.store import Store


def read_segment(store: Store, key: str, corpus: Corpus, shard: int, topics: int) -> Segment:
    arrays = store.get_arrays(key)
    try:
        wrong = _misfits(arrays, corpus, corpus.shard_users[shard], grid_of(corpus, topics))
    except KeyError as error:
        wrong = [error.args[0]]
    if wrong:
        raise StoreError(f"{store}/{key} is damaged: its {wrong[0]} does not fit the shard")
    return Segment.from_arrays(arrays)


def _misfits(arrays: Arrays, corpus: Corpus, users: int, grid: Grid) -> list[str]:
    def table(name: str, kind: str, *shape: int, below: int | None = None) -> None:
        fits[name] = is_table(arrays[name], kind, *(shape or [arrays[name].size]), below=below)

    def runs(name: str, count: int, entries: str, kind: str, below: int | None = None) -> None:
        table(entries, kind, below=below)
        fits[name] = are_starts(arrays[name], count, arrays[entries].size)

    fits: dict[str, bool] = {}
    shared, documents = len(corpus.shared_users), arrays["documents.tokens"].size
    listed, typical, sampled = (arrays[name].size for name in ("postings.users", "typical.topics", "sample.words"))

    runs("users.name_starts", users, "users.name_utf8", "u1")
    for name, kind in (("name_hashes", "u4"), ("tokens", "f4"), ("norms", "f4")):
        table(f"users.{name}", kind, users)
    table("shared.users", "i8", below=shared)
    for group, count in (("users", users), ("shared", arrays["shared.users"].size)):
        starts, records = f"{group}.record_starts", f"{group}.records"
        runs(starts, count, records, "u1")
        if fits[starts] and fits[records]:
            fits[records] = are_records(arrays[starts], arrays[records], grid.slices * (grid.topics + 1))

    table("postings.lengths", "i8", grid.topics, below=users + 1)
    fits["postings.lengths"] = fits["postings.lengths"] and arrays["postings.lengths"].sum() == listed
    table("postings.users", "u4", below=users)
    table("postings.counts", "f4", listed)

    runs("documents.id_starts", documents, "documents.id_utf8", "u1")
    runs("documents.excerpt_starts", documents, "documents.excerpt_utf8", "u1")
    runs("documents.author_starts", documents, "documents.authors", "u4", below=shared + users)
    table("documents.tokens", "u4")
    table("documents.id_hashes", "u4", documents)
    table("documents.topics", "u2", documents, LEADING_TOPICS, below=grid.topics)
    table("documents.shares", "u2", documents, LEADING_TOPICS)
    times = arrays["documents.times"]  # Any value will do, even NaN.
    fits["documents.times"] = times.dtype == "f8" and times.shape == (documents,)

    table("typical.topics", "u2", below=grid.topics)
    table("typical.scores", "f4", typical)
    table("typical.documents", "i8", typical, below=documents)

    runs("sample.user_starts", arrays["sample.user_starts"].size - 1, "sample.words", "u4", len(corpus.vocabulary))
    table("sample.slices", "i8", sampled, below=grid.slices)
    for name, kind in (("stands_for", "f8"), ("own_share", "f8"), ("later", "?"), ("opens", "?")):
        table(f"sample.{name}", kind, sampled)
    return [name for name in arrays if not fits.get(name)]
