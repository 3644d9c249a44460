"""Questions asked in process and from the command line, on NIPS and on a generated model of 5 million users.

DATOT_BENCH_SCALE (default 1) shrinks the generated model for a trial run. At full scale, making it takes over a
minute and 5 GB of disk, and the NumPy scan 2 GB of memory.
"""

import os
import subprocess
import sys
import sysconfig
from functools import cache, partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import datot
from datot.model.profiles import confidence
from datot.store import Store
from tools.bench.corpora import nips, rows_of
from tools.bench.generated_model import generate_model, user_name
from tools.bench.harness import Figure, main, timed

USERS = int(5_000_000 * float(os.environ.get("DATOT_BENCH_SCALE", "1")))
LIGHT_TOKENS, SHORT_TOKENS = 20, 10
SCRATCH = Store.temporary()


@cache
def generated(users: int) -> Path:
    generate_model(SCRATCH.folder / str(users), users)
    return SCRATCH.folder / str(users)


@cache
def warm(users: int):
    model = datot.load(generated(users))
    model.warm_up()
    return model


@cache
def nips_lda():
    return datot.fit(nips().corpus, topics=100, model="lda", alpha=0.5, beta=0.1, sweeps=100, progress=False)


def mean_seconds(ask, arguments, repeats: int = 3) -> float:
    return timed(lambda: [ask(argument) for argument in arguments], repeats)[0] / len(arguments)


def infer():
    """Both tools infer from a test paper's even tokens, or the first ten of them, and are scored on its odd ones."""
    import tomotopy

    model, vocabulary = nips_lda(), np.array(list(nips().corpus.vocabulary), object)
    model.warm_up()
    peer = tomotopy.LDAModel(k=100, alpha=0.5, eta=0.1, seed=1)
    peer.optim_interval = 0
    for words in nips().documents:
        peer.add_doc(vocabulary[words].tolist())
    peer.train(100, workers=1)
    column = {word: i for i, word in enumerate(peer.used_vocabs)}
    peer_words = np.array([peer.get_topic_word_dist(k) for k in range(100)])[:, [column[word] for word in vocabulary]]

    def perplexity(mixtures, topic_words) -> float:
        each = zip(mixtures, nips().held_out, strict=True)
        return float(np.exp(-np.concatenate([np.log(mix @ topic_words[:, words[1::2]]) for mix, words in each]).mean()))

    def peer_batch(texts, iterations):
        """Inferring the texts together spares tomotopy a copy of its tables for each."""
        return peer.infer([peer.make_doc(text.split()) for text in texts], iterations, workers=1, together=True)[0]

    def peer_singly(texts, iterations):
        return [peer.infer(peer.make_doc(text.split()), iterations, workers=1)[0] for text in texts]

    short, whole = ([" ".join(vocabulary[words[::2][:n]]) for words in nips().held_out] for n in (SHORT_TOKENS, None))
    for what, texts, ours, theirs in (
        ("one short text", short, lambda texts: list(map(model.infer, texts)), peer_singly),
        ("a batch of short texts", short, model.batch_infer, peer_batch),
        ("a batch of papers", whole, model.batch_infer, peer_batch),
    ):
        quality = perplexity(model.text_topics(texts), model.topic_words)
        for iterations in (2, 5, 10, 20, 50, 100):  # The fewest that match, or else tomotopy's default.
            peer_quality = perplexity(theirs(texts, iterations), peer_words)
            if peer_quality <= quality:
                break
        seconds, peer_seconds = timed(partial(ours, texts), 7)[0], timed(partial(theirs, texts, iterations), 3)[0]
        detail = (
            f"{seconds / len(texts) * 1e6:,.1f} µs a text, perplexity {quality:,.0f}; "
            f"tomotopy {peer_seconds / len(texts) * 1e6:,.1f} µs, {peer_quality:,.0f} after {iterations} iterations"
        )
        yield Figure(f"`infer` against tomotopy, {what}", peer_seconds / seconds, "×", detail, at_least=5)


def similar():
    """The scan is one float32 matrix-vector product over rows scaled in advance, and a partial sort."""
    model = warm(USERS)
    table, rows = model.stored.users, np.empty((USERS, model.stored.topics), np.float32)
    for users in table.batches():
        counts = table.counts(users)
        discounts = np.sqrt(confidence(counts.sum(axis=1), model.stored.smoothing))
        rows[users] = counts * (discounts / np.linalg.norm(counts, axis=1))[:, None]

    def scan(user):
        scores = rows @ rows[user]
        scores[user] = 0
        return np.argpartition(scores, -10)[-10:]

    asked = np.random.default_rng(0).choice(USERS, 50).tolist()
    with threadpool_limits(1):
        scan_seconds, exact = timed(lambda: list(map(scan, asked)))
    seconds, found = timed(lambda: [model.similar(user_name(user)) for user in asked], 3)
    hits = sum(len({*map(user_name, a)} & {each.user for each in b.users}) for a, b in zip(exact, found, strict=True))
    detail = f"{seconds / len(asked) * 1e3:.2f} ms; the scan {scan_seconds / len(asked) * 1e3:.1f} ms"
    yield Figure(f"`similar` against a NumPy scan, {USERS:,} users", scan_seconds / seconds, "×", detail, at_least=10)
    yield Figure("`similar`, recall@10", hits / (10 * len(asked)), "", f"{len(asked)} random users", at_least=0.95)


def rankings():
    """A scan of all users would take ten times as long with ten times the users."""
    for what, ask in {
        "`influencers`": lambda model, topic: model.influencers(topic),
        "`influencers` in a month": lambda model, topic: model.influencers(topic, "2021-03"),
        "first page of `audience`": lambda model, topic: next(model.stream_audience(topic)),
        "the same for three topics": lambda model, topic: next(model.stream_audience([topic, topic + 1, topic + 2])),
    }.items():
        few, many = (mean_seconds(partial(ask, warm(users)), range(0, 97, 12)) for users in (USERS // 10, USERS))
        detail = f"{many * 1e3:.2f} ms at {USERS:,} users; {few * 1e3:.2f} ms at a tenth"
        yield Figure(f"Time of {what}, for 10× the users", many / few, "×", detail)


def opening():
    small, large = (timed(partial(datot.load, generated(users)), 20)[0] for users in (USERS // 10, USERS))
    detail = f"{large * 1e3:.2f} ms at {USERS:,} users; {small * 1e3:.2f} ms at a tenth"
    yield Figure("Time to open a model, for 10× the users", large / small, "×", detail, at_most=1.2)


def size():
    rows = [{"user": row["user"], "time": row["time"], "url": row["url"]} for row in rows_of("hn-links/links.csv.gz")]
    real = datot.fit(datot.read(rows), topics=100, sweeps=60, progress=False)
    for what, model in ((f"{USERS:,} generated users", warm(USERS)), ("Hacker News links", real)):
        part, users = model.stored.users.part, len(model.users)
        listings = np.bincount(part["posting_users"][:], minlength=users)
        own = np.diff(part["record_starts"][:]) + np.diff(part["name_starts"][:]) + 8 * listings
        whole, light = model.stored.manifest["parts"]["users"]["bytes"], part["tokens"][:] < LIGHT_TOKENS
        detail = (
            f"{light.mean():.0%} of users have under {LIGHT_TOKENS} tokens; {whole / users:.0f} B for the mean user"
        )
        cost = own[light].mean() + (whole - own.sum()) / users
        yield Figure(f"Serving bytes a light user, {what}", cost, " B", detail, at_most=200)


def one_off():
    def run(*command) -> float:
        return timed(partial(subprocess.run, command, check=True, capture_output=True), 7)[0]

    script, paper_model = Path(sysconfig.get_path("scripts"), "datot"), nips_lda().stored.location.folder
    for where, model, question in (
        ("NIPS", paper_model, ["interests", "Sejnowski_T"]),
        ("NIPS", paper_model, ["similar", "Sejnowski_T"]),
        ("NIPS", paper_model, ["infer", "--text", "support vector machines"]),
        ("NIPS", paper_model, ["topics"]),
        (f"{USERS:,} users", generated(USERS), ["interests", user_name(7), "--at", "now"]),
        (f"{USERS:,} users", generated(USERS), ["similar", user_name(7)]),
    ):
        seconds, floor = run(script, question[0], model, *question[1:]), run(sys.executable, "-c", "import numpy")
        detail = f"{seconds * 1e3:.0f} ms; `import numpy` {floor * 1e3:.0f} ms"
        yield Figure(f"One-off `datot {question[0]}`, {where}", seconds / floor, "×", detail, at_most=3)


if __name__ == "__main__":
    main(infer, similar, rankings, opening, size, one_off)
