import os
import subprocess
import sys

import numpy as np
import pytest

import datot
from datot.errors import InputError, StoreError
from datot.options import Options
from datot.store import Store
from datot.training import checkpoints
from datot.training.fit import fit_into
from tests.planted import plant
from tests.variational.driving import Run


def fit(corpus, **options):
    return datot.fit(corpus, engine="variational", **options)


def test_planted_topics_and_interests_are_found():
    planted = plant()
    model = fit(planted.read(), topics=5)
    found, distances = planted.match(model)
    assert distances.max() < 0.1
    user = planted.user_topics.max(axis=1).argmax()
    assert (
        model.user_topics[list(model.users).index(planted.users[user])].argmax()
        == found[planted.user_topics[user].argmax()]
    )


def test_training_stops_when_the_bound_settles(small):
    manifest = fit(small, topics=4).stored.manifest
    sweeps, bounds = np.array(manifest["history"]).T
    assert list(sweeps) == list(range(1, manifest["options"]["sweeps"] + 1))
    assert len(sweeps) < 100 and bounds[-1] - bounds[-2] < 0.002


def test_threads_do_not_change_the_model(sharded):
    fingerprints = {fit(sharded, topics=20, sweeps=18, threads=threads).fingerprint for threads in (1, 2, 5)}
    assert len(fingerprints) == 1
    assert fit(sharded, topics=20, sweeps=18, seed=1).fingerprint not in fingerprints


def test_dividing_shards_among_mappers_does_not_change_the_model(sharded):
    shards = range(len(sharded.shard_tokens))
    whole, divided = (Run(sharded, mappers=m, topics=6).sweep(12) for m in (None, [shards[:0:-1], [], [0]]))
    assert whole.bounds == divided.bounds
    np.testing.assert_equal(whole.engine.parameters(whole.globals), divided.engine.parameters(divided.globals))


@pytest.mark.parametrize("sweeps", [None, 14])
def test_resuming_gives_the_same_model(sharded, tmp_path, monkeypatch, sweeps):
    monkeypatch.setattr(checkpoints, "LEAST_SECONDS_APART", 0)
    monkeypatch.setattr(checkpoints, "MOST_SHARE_OF_TIME", float("inf"))
    options, seen = Options(engine="variational", topics=20, sweeps=sweeps), []

    def interrupt(schedule):
        if schedule.done == 12:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit_into(Store(tmp_path), sharded, options, interrupt)
    monkeypatch.undo()
    resumed = fit_into(Store(tmp_path), sharded, options, lambda schedule: seen.append(schedule.done))
    assert seen[0] == 12
    assert resumed.fingerprint == fit(sharded, topics=20, sweeps=sweeps).fingerprint


@pytest.mark.slow
@pytest.mark.parametrize("cpu", ["haswell", "x86-64"])
def test_other_instruction_sets_give_the_same_model(sharded, tmp_path, cpu):
    if os.uname().machine != "x86_64":
        pytest.skip("these are x86 instruction sets")
    sharded.copy_to(Store(tmp_path / "corpus"))
    program = (
        "import sys, datot; from datot.corpus.corpus import Corpus; from datot.store import Store;"
        "print(datot.fit(Corpus.open(Store(sys.argv[1])), engine='variational', topics=20, sweeps=12).fingerprint)"
    )
    environment = os.environ | {
        "NUMBA_CPU_NAME": cpu,
        "NUMBA_CPU_FEATURES": "",
        "NUMBA_CACHE_DIR": str(tmp_path / "cache"),
        "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    }
    printed = subprocess.check_output([sys.executable, "-c", program, tmp_path / "corpus"], env=environment, text=True)
    assert printed.strip() == fit(sharded, topics=20, sweeps=12).fingerprint


@pytest.mark.parametrize(("model", "topics"), [("at", 4), ("lda", 4), ("at", 300)])
def test_the_read_out_accounts_for_every_token(small, model, topics):
    run, shard = Run(small, model=model, topics=topics).sweep(30), small.shard(0)
    documents, bylines = run.engine.read_out(run.globals, shard, [run.engine.save(run.locals[0], 0)])
    lengths = np.diff(shard.token_starts)
    np.testing.assert_allclose(np.add.reduceat(documents.values, documents.starts[:-1]), lengths, rtol=1e-5)
    assert bylines.values.sum() == pytest.approx(lengths[np.diff(shard.byline_starts) > 0].sum())
    by_topic = np.bincount(documents.columns, documents.values, topics)
    assert np.abs(by_topic - run.estimate.word_counts.sum(axis=0)).sum() < 0.05 * small.tokens


def test_light_users_take_no_row_each(small):
    run = Run(small, model="lda", topics=1000)
    assert run.engine.save(run.locals[0], 0)["kept"].nbytes <= 16 * small.tokens


@pytest.mark.parametrize("damage", [lambda kept: kept[1:], lambda kept: kept + (50 << 16), lambda kept: kept - 1])
def test_saved_state_that_does_not_fit_is_refused(small, damage):
    run = Run(small, topics=50)
    with pytest.raises(StoreError):
        run.engine.restore(run.locals[0], 0, {"kept": damage(run.engine.save(run.locals[0], 0)["kept"])})


@pytest.mark.parametrize("texts", [["a"], ["a a a", "a"], ["a b", "c"]])
@pytest.mark.parametrize("topics", [1, 17])
def test_tiny_corpora_give_finite_models(texts, topics):
    model = fit(datot.read([{"text": text} for text in texts], tokenizer="whitespace"), topics=topics, threads=3)
    np.testing.assert_allclose(model.topic_words.sum(axis=1), 1, rtol=1e-5)
    assert np.diff(np.array(model.stored.manifest["history"])[:, 1]).min() > -1e-3


@pytest.mark.parametrize("options", [{"model": "atot"}, {"model": "tot"}, {"time_weight": 0.5}])
def test_models_with_time_are_refused(small, options):
    with pytest.raises(InputError, match="needs --engine gibbs"):
        fit(small, **options)


def test_co_authors_are_refused_for_at_and_default_to_lda(small):
    corpus = plant(documents=40, most_authors=3).read()
    with pytest.raises(InputError, match=r"co-authors.*--model lda"):
        fit(corpus, model="at")
    assert [fit(c, sweeps=1).stored.manifest["options"]["model"] for c in (corpus, small)] == ["lda", "at"]
