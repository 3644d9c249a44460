import math
import shutil
import socket
from contextlib import ExitStack
from pathlib import Path

import pytest
from grpc import StatusCode

import datot
from tests.query.serving import serve, under_load
from tests.rpc.processes import eventually, health

USERS_FILE = "serving/users.bin"


def damage(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


def publish_damaged(model, location, scratch):
    """As a faulty disk or copy would leave it. Returns its folder and a sound twin."""
    shutil.copytree(location, scratch / "staging")
    sound = model.save(scratch / "staging").stored.store.folder
    damaged = shutil.copytree(sound, scratch / "damaged")
    damage(damaged / USERS_FILE)
    return damaged.rename(location / "versions" / sound.name), sound


@pytest.fixture(scope="module")
def follower(tmp_path_factory):
    """A server that started before any model existed, with what it did then."""
    location = tmp_path_factory.mktemp("followed") / "model"
    with serve(location, "--wait") as service, datot.connect(service.address, retry=False) as client:
        with pytest.raises(datot.ServiceError) as failure:
            client.info()
        metrics = [service.metric(f"datot_model_{name}") for name in ("version", "behind", "age_seconds")]
        yield service, client, location, (health(service.port), failure.value.code, *metrics)


def serving(client, model):
    return eventually(lambda: client.info() == model.info())


@pytest.fixture
def following(follower, model):
    service, client, location, _ = follower
    switches = len(service.events("serving version"))
    published = model.save(location)
    service.event("serving version", switches + 1)
    return service, client, location, published


def test_it_is_healthy_before_any_model_exists(follower):
    service, _, _, (*before, age) = follower
    assert before == ["SERVING", StatusCode.FAILED_PRECONDITION, 0, 0] and math.isnan(age)
    assert len(service.events("waiting for a model")) == 1


def test_versions_switch_under_load_without_a_failed_or_mixed_answer(following, model, other_model):
    service, client, location, published = following
    expected = {published.version: published.interests("user1")}
    with under_load(lambda: client.interests("user1")) as replies:
        for source in [other_model, model] * 3:
            published = source.save(location)
            expected[published.version] = published.interests("user1")
            eventually(lambda: replies and replies[-1].model_version == max(expected))
    assert all(reply == expected[reply.model_version] for reply in replies)
    assert service.metric("datot_model_version") == published.version
    assert 0 <= service.metric("datot_model_age_seconds") < 3600


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="needs /proc")
def test_old_versions_are_let_go(following, other_model):
    service, client, location, _ = following

    def private_copies():
        return Path(f"/proc/{service.process.pid}/maps").read_text().count("(deleted)")

    for _ in range(3):
        serving(client, other_model.save(location))
        client.topics(), client.similar("user1"), client.infer("waaa"), client.audience(0)
    eventually(lambda: private_copies() == len(other_model.stored.parts))


def test_a_damaged_version_is_refused_until_it_is_mended(following, other_model, tmp_path):
    service, client, location, published = following
    with under_load(lambda: client.interests("user1")) as replies:
        damaged, sound = publish_damaged(other_model, location, tmp_path)
        eventually(lambda: any(USERS_FILE in entry["cause"] for entry in service.events("version refused")))
        seen = len(replies)
        eventually(lambda: len(replies) > seen + 10)
    assert all(reply == published.interests("user1") for reply in replies)
    assert service.metric("datot_model_behind") == 1

    shutil.copy(sound / USERS_FILE, damaged / USERS_FILE)
    serving(client, datot.load(location))
    eventually(lambda: service.metric("datot_model_behind") == 0)


def test_it_outlives_its_files_and_follows_a_location_that_starts_again(following, model, other_model):
    service, client, location, published = following
    expected = published.similar("user1")
    for part in published.stored.store.folder.rglob("*.bin"):
        part.write_bytes(b"")
    assert client.similar("user1") == expected
    for source in (model, other_model):
        shutil.rmtree(location)
        eventually(lambda: service.metric("datot_model_behind") == 1)
        assert client.interests("user1").interests
        serving(client, source.save(location))
        assert client.info().model_version == 1


def test_a_replica_that_starts_on_a_damaged_version_serves_the_one_before(model, other_model, tmp_path):
    sound = model.save(tmp_path / "model")
    publish_damaged(other_model, tmp_path / "model", tmp_path)
    with serve(tmp_path / "model") as service, datot.connect(service.address) as client:
        assert client.info() == sound.info()
        assert service.event("version refused")["version"] == 2


@pytest.mark.parametrize("fault", ["no datot model", "damaged"])
def test_without_wait_it_needs_a_sound_model(model, tmp_path, fault):
    if fault == "damaged":
        damage(model.save(tmp_path / "model").stored.store.folder / USERS_FILE)
    with serve(tmp_path / "model") as service:
        assert service.exit_status() == 2
        assert service.lines[:-1] == [line for line in service.lines if '"warming up"' in line]
        assert fault in service.lines[-1]


@pytest.mark.slow
def test_calls_spread_over_replicas_and_survive_a_rolling_restart(model):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("needs localhost to have an IPv6 address too")

    def takes_calls(replica):
        before = replica.metric("datot_rpc_calls_total")
        eventually(lambda: replica.metric("datot_rpc_calls_total") > before + 200)

    with ExitStack() as stack:

        def replica(*flags):
            return stack.enter_context(serve(model.stored.location, *flags))

        first = replica()
        second = replica("--host", "::1", "--port", first.port)
        client = stack.enter_context(datot.connect(f"localhost:{second.port}"))
        with under_load(lambda: client.interests("user1"), threads=8):
            takes_calls(first), takes_calls(second)
            first.process.terminate()
            assert first.exit_status() == 0
            replacement = replica("--port", first.port)
            takes_calls(replacement)
            second.process.terminate()
            assert second.exit_status() == 0
            takes_calls(replacement)
