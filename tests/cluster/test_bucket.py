"""The production values on S3, installed by the manual's commands beside another release."""

import json

import pytest
from grpc import StatusCode

import datot
from datot.client.jobs import Jobs
from datot.master.roster import MAPPER, Post
from datot.rpc.credentials import Credentials
from datot.v1.worker_pb2 import StatusRequest
from tests.cluster.namespace import Release, until
from tests.cluster.neighbours import Caller, start_s3
from tests.cluster.training import QUICK, WORKERS, on_a_laptop, train

pytestmark = pytest.mark.cluster

SMALL = {"requests": {"cpu": "10m", "memory": "128Mi"}}
VALUES = {
    "storage": {"url": "s3://tests/datot", "env": {"AWS_REGION": "us-east-1"}},
    "master": {"resources": SMALL},
    "mapper": WORKERS["mapper"] | {"idleReplicas": 3, "resources": SMALL | {"limits": {"cpu": 1}}},
    "reducer": {"resources": SMALL},
    "query": {"resources": SMALL, "drainSeconds": 0},
    "monitoring": {"operator": {"enabled": False}},
    "update": {"schedule": ""},
}


@pytest.fixture(scope="module")
def prod(namespace, release, terminal):
    for file, variables in zip(["bucket.env", "bucket-read.env"], start_s3(namespace), strict=True):
        (terminal.folder / file).write_text("".join(f"{name}={value}\n" for name, value in variables.items()))
    (terminal.folder / "my-values.yaml").write_text(json.dumps(VALUES))
    terminal.follow("A bucket")
    prod = Release(namespace, "prod")
    yield prod
    prod.uninstall()
    namespace.run("kubectl", "delete", "pod/s3", "--wait=false")


def test_before_any_model_it_passes_its_own_test(prod):
    assert "query, with the query token: FAILED_PRECONDITION" in prod.test()
    until(lambda: len(prod.pods("query")) == 2)  # The autoscaler's minimum.


def test_a_job_gives_the_laptops_model_and_no_ready_pod_compiles(prod, passages):
    def kernels():
        return {
            pod: set(prod.namespace.run("kubectl", "exec", pod, "--", "find", "/tmp/kernels").split()) for pod in pods
        }

    until(lambda: len(prod.pods("mapper")) == 3)
    prod.namespace.run("kubectl", "rollout", "status", "deployment/prod-mapper")
    pods = [*prod.pods("mapper"), *prod.pods("reducer")]
    before = kernels()
    job = train(prod, passages, "main", QUICK)
    assert (job.mappers, job.reducers) == (3, 2)
    assert job.fingerprint == on_a_laptop(passages, **QUICK).info().fingerprint
    prod.await_version(1)
    assert Caller(prod).ask("Abraham Lincoln")["fingerprint"] == job.fingerprint
    assert kernels() == before


def test_only_the_workers_token_opens_a_mapper_whose_threads_follow_its_limit(prod):
    workers = prod.credentials("workers") | {"tls_name": "prod-workers"}
    with prod.namespace.forward(f"pod/{prod.pods('mapper')[0]}", 50053) as address:

        def status(token):
            with Post(MAPPER, address).connect(Credentials(**workers | {"token": token})) as connection:
                return connection.call("Status", StatusRequest(), 60)

        assert status(workers["token"]).threads == 1
        for token in (None, prod.secret("query")["token"], prod.secret("master")["token"]):
            with pytest.raises(datot.ServiceError) as refusal:
                status(token)
            assert refusal.value.code == StatusCode.UNAUTHENTICATED


@pytest.mark.parametrize("how", ["without TLS", "with another release's token"])
def test_the_master_refuses_a_caller(prod, release, how):
    credentials, code = {
        "without TLS": ({"token": prod.secret("master")["token"]}, StatusCode.UNAVAILABLE),
        "with another release's token": (
            prod.credentials("master") | {"token": release.secret("master")["token"]},
            StatusCode.UNAUTHENTICATED,
        ),
    }[how]
    with (
        prod.namespace.forward("service/prod-master", 50052) as address,
        Jobs(address, **credentials) as jobs,
        pytest.raises(datot.ServiceError) as refusal,
    ):
        next(jobs.list())
    assert refusal.value.code == code
