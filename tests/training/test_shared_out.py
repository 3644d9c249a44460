"""Commands that write to one location at the same time."""

import json
import signal
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

import datot
from datot.model import publish, versions
from datot.options import Options
from datot.store import AccessError, Store
from datot.training import checkpoints
from datot.training.fit import fit_into

EAGER = """
import datot.cli, datot.training.checkpoints as c
c.LEAST_SECONDS_APART, c.MOST_SHARE_OF_TIME = 0, 0.5
exit(datot.cli.main())
"""


@pytest.fixture
def start(planted_file, tmp_path):
    with ExitStack() as stack:

        def start(seed):
            command = [sys.executable, "-c", EAGER, "train", planted_file, "--out", tmp_path, "--json", "--threads=1"]
            command += ["--tokenizer=whitespace", "--topics=5", "--sweeps=300", f"--seed={seed}"]
            process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield start


def held_while_averaging(process, out):
    while not list(out.glob("checkpoints/*/samples/*/*/*.arrays")):
        assert process.poll() is None
        time.sleep(0.002)
    process.send_signal(signal.SIGSTOP)
    return process


def fingerprint(process):
    output, errors = process.communicate()
    assert process.returncode == 0, errors
    return json.loads(output)["fingerprint"]


def alone(corpus, seed):
    return datot.fit(corpus, topics=5, sweeps=300, seed=seed, threads=1).fingerprint


def test_a_training_outlives_another_that_deletes_its_checkpoints(start, corpus, tmp_path):
    slow = held_while_averaging(start(1), tmp_path)
    datot.fit(corpus, topics=2, sweeps=1, out=tmp_path).name_topics({0: "Cars"})
    assert not (tmp_path / "checkpoints").exists()
    slow.send_signal(signal.SIGCONT)
    assert fingerprint(slow) == alone(corpus, 1) == datot.load(tmp_path, 3).fingerprint
    assert not (tmp_path / "checkpoints").exists()


@pytest.mark.slow
def test_trainings_that_race_all_publish(start, corpus, tmp_path):
    seeds = (1, 1, 2)
    expected = [alone(corpus, seed) for seed in seeds]
    assert list(map(fingerprint, list(map(start, seeds)))) == expected
    kept = versions.kept_versions(Store(tmp_path))
    assert sorted(datot.load(tmp_path, number).fingerprint for number in kept) == sorted(expected)
    assert not Store(tmp_path).keys("checkpoints")


@pytest.mark.slow
def test_a_training_does_not_bring_back_whom_the_location_forgets_meanwhile(start, corpus, tmp_path):
    leaver = datot.fit(corpus, topics=2, sweeps=1, out=tmp_path).users[0]
    slow = held_while_averaging(start(1), tmp_path)
    left = datot.forget(tmp_path, leaver)
    slow.send_signal(signal.SIGCONT)
    assert "has forgotten users since this began" in slow.communicate()[1] and slow.returncode == 2
    assert Store(tmp_path).names("versions") == [f"{left.version:06}"] and not Store(tmp_path).keys("checkpoints")
    fingerprint(start(1))
    assert leaver not in datot.load(tmp_path).users


def once_before(monkeypatch, owner, name, action):
    original = getattr(owner, name)

    def both(*arguments):
        monkeypatch.setattr(owner, name, original)
        action()
        return original(*arguments)

    monkeypatch.setattr(owner, name, both)


@pytest.mark.parametrize("moment", ["tune", "seal_state"])
def test_a_training_that_is_overtaken_publishes_again(corpus, tmp_path, monkeypatch, moment):
    other = datot.fit(corpus, topics=2, sweeps=1)
    once_before(monkeypatch, publish, moment, lambda: other.save(tmp_path))
    model = datot.fit(corpus, topics=5, sweeps=3, out=tmp_path)
    model.verify()
    assert versions.kept_versions(Store(tmp_path)) == [2, 3]
    assert (model.version, model.fingerprint) == (3, datot.fit(corpus, topics=5, sweeps=3).fingerprint)


def test_saving_does_not_bring_back_whom_the_location_forgets_meanwhile(corpus, tmp_path, monkeypatch):
    model = datot.fit(corpus, topics=2, sweeps=1)
    model.save(tmp_path)
    once_before(monkeypatch, versions, "claim", lambda: datot.forget(tmp_path, model.users[0]))
    with pytest.raises(datot.InputError, match="has forgotten users since"):
        model.save(tmp_path)
    assert Store(tmp_path).names("versions") == ["000002"]


def test_naming_does_not_undo_an_earlier_writer_that_finishes_at_the_last_moment(corpus, tmp_path, monkeypatch):
    model = datot.fit(corpus, topics=2, sweeps=1, out=tmp_path)
    model.hide_topics([0])
    manifest = tmp_path / "versions/000002/manifest.json"
    unwritten = manifest.rename(tmp_path / "unwritten")
    once_before(monkeypatch, versions, "_settle_earlier", lambda: unwritten.rename(manifest))
    with pytest.raises(datot.InputError, match="moved on"):
        model.name_topics({0: "Cars"})
    assert datot.load(tmp_path).info().hidden_topics == [0]


def test_the_next_checkpoint_after_a_deletion_is_whole_and_a_write_may_fail_once(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoints, "LEAST_SECONDS_APART", 0)
    monkeypatch.setattr(checkpoints, "MOST_SHARE_OF_TIME", float("inf"))
    out, options, seen = Store(tmp_path), Options(topics=5, sweeps=30), []

    def fail():
        raise AccessError("the folder has gone")

    def disturb(schedule):
        if schedule.done == 28:
            out.clear("checkpoints")
            once_before(monkeypatch, checkpoints, "_copy_samples", fail)
        if schedule.done == 29:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit_into(out, corpus, options, disturb)
    resumed = fit_into(out, corpus, options, lambda schedule: seen.append(schedule.done))
    assert (seen, resumed.fingerprint) == ([29, 30], datot.fit(corpus, topics=5, sweeps=30).fingerprint)
