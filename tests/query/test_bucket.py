"""Questions and serving with the model in a real S3 server."""

import pytest

import datot
from datot.errors import DamagedModelError
from datot.store import Store
from tests.query.serving import serve, under_load
from tests.rpc.processes import eventually
from tests.s3 import s3, s3_server  # noqa: F401
from tools.bench.generated_model import generate_model, user_name

pytestmark = pytest.mark.slow


@pytest.fixture
def bucket(s3):  # noqa: F811
    return s3.new_location(), s3.environment()


def flip_a_bit(store, key, at):
    data = bytearray(store.get(key))
    data[at] ^= 1
    store.put(key, bytes(data))


def test_a_server_follows_a_bucket_and_refuses_damage(bucket, model, other_model):
    location, environment = bucket
    first = model.save(location)
    with serve(location, env=environment) as service, datot.connect(service.address, retry=False) as client:
        assert client.topics().topics == model.topics().topics
        with under_load(lambda: client.interests("user1")) as replies:
            eventually(lambda: replies)
            second = other_model.save(location)
            eventually(lambda: replies[-1].model_version == 2)

            staged = Store(f"{location}-staging")
            third = [model.save(staged.location, state=False) for _ in range(3)][-1].stored.store
            flip_a_bit(third, "serving/users.bin", 100)
            for key in sorted(third.keys(), key=lambda key: key == "manifest.json"):
                Store(location).put(f"versions/000003/{key}", third.get(key))
            assert "users.bin" in service.event("version refused")["cause"]
            assert client.interests("user1") == second.interests("user1")
        expected = {1: first.interests("user1"), 2: second.interests("user1")}
        assert all(reply == expected[reply.model_version] for reply in replies)

        Store(location).clear("versions")
        service.event("location unreadable")
        assert client.similar("user1") == second.similar("user1")


@pytest.mark.parametrize("too_large", [False, True])
def test_naming_uploads_only_a_manifest_and_what_the_server_cannot_copy(bucket, model, monkeypatch, too_large):
    first, uploaded, put_chunks = model.save(bucket[0]), [], Store.put_chunks
    if too_large:
        monkeypatch.setattr("datot.store.LARGEST_COPIED", first.stored.manifest["parts"]["documents"]["bytes"])
        monkeypatch.setattr("datot.store.STREAMED_AT_ONCE", 1000)
    monkeypatch.setattr(Store, "put_chunks", lambda *given: uploaded.append(given[1]) or put_chunks(*given))
    named = first.name_topics({0: "Cars"})
    assert any(key.endswith("documents.bin") for key in uploaded) == bool(uploaded) == too_large
    assert named.stored.store.keys() == first.stored.store.keys()
    Store(bucket[0]).clear("versions/000001")
    datot.load(bucket[0]).verify()


def test_a_one_off_question_fetches_and_checks_only_what_it_reads(bucket, tmp_path, monkeypatch):
    monkeypatch.setattr("datot.model.parts.CHECKED_ON_OPENING", 0)
    monkeypatch.setattr("datot.model.answers.interests.SECONDS_A_PROFILE", 0)
    local, (location, _) = generate_model(tmp_path, 20_000, topics=10), bucket
    users = local.stored.manifest["parts"]["users"]
    record = users["arrays"]["records"]["offset"] + int(local.stored.users.part["record_starts"][15_000])
    flip_a_bit(local.save(location).stored.store, "serving/users.bin", record)

    fetched, get_range = [], Store.get_range
    monkeypatch.setattr(Store, "get_range", lambda *given: fetched.append(given[3] - given[2]) or get_range(*given))
    remote = datot.load(location)
    assert remote.interests(user_name(7)) == local.interests(user_name(7))
    assert 0 < sum(fetched) < users["bytes"] / 3
    with pytest.raises(DamagedModelError, match=r"users\.bin"):
        remote.interests(user_name(15_000))
