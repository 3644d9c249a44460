"""One namespace for all the tests, with Prometheus and a release on the default volume in it."""

import json
import os
import secrets

import pytest

from datot.cli.demo import addresses
from tests.cluster.manual import Terminal
from tests.cluster.namespace import Namespace, Release
from tests.cluster.neighbours import Caller, Prometheus
from tests.cluster.training import QUICK, WORKERS, train

NAMESPACE = pytest.StashKey[Namespace]()


@pytest.fixture(scope="session")
def namespace(tmp_path_factory, pytestconfig):
    if not os.environ.get("DATOT_IMAGE"):
        pytest.skip("it is run by `make test-cluster`")
    if not os.environ.get("KUBECONFIG"):
        pytest.exit("KUBECONFIG must name the cluster to test on", 2)
    namespace = Namespace(f"datot-test-{secrets.token_hex(4)}", tmp_path_factory.mktemp("cluster"))
    namespace.run("kubectl", "create", "namespace", namespace.name)
    pytestconfig.stash[NAMESPACE] = namespace
    try:
        namespace.run("kubectl", "label", "namespace", namespace.name, "pod-security.kubernetes.io/enforce=restricted")
        yield namespace
    finally:
        namespace.run("kubectl", "delete", "namespace", namespace.name, "--wait=false")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed and NAMESPACE in item.config.stash:
        report.sections.append(("the namespace", item.config.stash[NAMESPACE].describe()))
    return report


@pytest.fixture(scope="session")
def prometheus(namespace):
    return Prometheus(namespace, releases=["datot", "volume"])


@pytest.fixture(scope="session")
def passages(namespace):
    """The State of the Union addresses, which fill several shards."""
    path = namespace.folder / "passages.jsonl"
    path.write_text("".join(json.dumps(passage) + "\n" for passage in addresses()))
    return path


@pytest.fixture(scope="session")
def release(namespace, prometheus):
    release = Release(namespace, "volume")
    release.deploy(**WORKERS)
    return release


@pytest.fixture(scope="session")
def first_job(release, passages):
    return train(release, passages, "main", QUICK)


@pytest.fixture(scope="session")
def caller(release):
    return Caller(release)


@pytest.fixture(scope="module")
def terminal(namespace, tmp_path_factory):
    with Terminal(namespace, tmp_path_factory.mktemp("operator")) as terminal:
        yield terminal
