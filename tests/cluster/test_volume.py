"""A release on the default volume: jobs, faults, an upgrade under load, and what Prometheus saw of them."""

import json
import re
import time

import pytest

from tests.chart.rendering import alert_rules, rules_in
from tests.cluster.namespace import until
from tests.cluster.training import QUICK, EndedTooSoon, check_survives, finish, on_a_laptop, sampling, train
from tools import dashboard

pytestmark = pytest.mark.cluster

USER = "Abraham Lincoln"
LABEL = 'app_kubernetes_io_instance="volume"'


def test_a_job_gives_the_laptops_model_and_another_pod_can_query_it(release, first_job, passages, caller):
    model = on_a_laptop(passages, **QUICK)
    assert (first_job.mappers, first_job.reducers, first_job.recoveries) == (3, 2, 0)
    assert first_job.fingerprint == model.info().fingerprint
    release.await_version(1)
    weights = [interest.weight for interest in model.interests(USER).interests]
    assert caller.ask(USER) == {"fingerprint": first_job.fingerprint, "weights": pytest.approx(weights)}
    assert "query, with the query token: OK" in release.test()
    until(lambda: not release.pods("mapper"))


def test_deleting_a_mapper_a_reducer_and_the_master_changes_nothing(release, passages):
    def delete(role):
        release.namespace.run("kubectl", "delete", "pod", release.pods(role)[0], "--now")

    def disturb(jobs, id):
        sampling(jobs, id, lambda job: (job.mappers, job.reducers) == (3, 2) and job.sweep > 2)
        for role in ("mapper", "reducer"):
            delete(role)
            # It need not count a recovery: the master may have let go of the pod in its last two seconds.
            gone_at = jobs.get(id).sweep
            sampling(jobs, id, lambda job, gone_at=gone_at: job.sweep > gone_at)
        delete("master")
        with release.jobs() as successor:
            finish(successor, id)
        if f'"job resumed", "job": "{id}"' not in release.namespace.run("kubectl", "logs", "deployment/volume-master"):
            raise EndedTooSoon

    check_survives(release, passages, "faults", disturb)


def test_scaling_the_mappers_changes_nothing(release, passages):
    def disturb(jobs, id):
        sampling(jobs, id, lambda job: job.mappers == 3)
        for mappers in (4, 1):
            release.namespace.run("kubectl", "scale", "deployment/volume-mapper", f"--replicas={mappers}")
            sampling(jobs, id, lambda job, mappers=mappers: job.mappers == mappers)

    check_survives(release, passages, "scaled", disturb)


@pytest.fixture(scope="module")
def upgrade(release, first_job, passages, caller):
    """Under load: replace every pod, then the model. Gives the calls' outcomes, and the pods and Secrets of before."""
    release.await_version(1)
    pods, secrets = set(release.pods()), [release.secret(realm) for realm in ("query", "master", "workers")]
    with caller.load(USER) as outcomes:
        release.deploy(podAnnotations={"upgraded": "yes"})
        train(release, passages, "main", QUICK | {"sweeps": 2})
        until(lambda: not pods & set(release.pods()))
        release.await_version(2)
    return outcomes, pods, secrets


def test_no_call_fails_during_an_upgrade_and_a_model_switch(upgrade):
    outcomes, _, _ = upgrade
    assert set(outcomes) == {"version 1", "version 2"}
    assert sum(outcomes.values()) > 500


def test_credentials_survive_an_upgrade(release, upgrade):
    assert [release.secret(realm) for realm in ("query", "master", "workers")] == upgrade[2]


def test_load_spreads_over_the_replicas(release, upgrade, caller, prometheus):
    def calls():
        time.sleep(7)  # Two scrapes.
        return prometheus.by("pod", f'sum by (pod) (datot_rpc_calls_total{{{LABEL}, grpc_service="datot.v1.Query"}})')

    before = calls()
    with caller.load(USER):
        calls()
    shares = {pod: count - before[pod] for pod, count in calls().items()}
    assert set(shares) == set(release.pods("query"))
    assert len(shares) == 2 and min(shares.values()) > 0.4 * sum(shares.values())


def test_prometheus_scrapes_every_pod(release, upgrade, prometheus):
    until(lambda: prometheus.by("pod", f"up{{{LABEL}}}") == dict.fromkeys(release.pods(), 1))
    role = "app_kubernetes_io_component"
    seen = prometheus.by(role, f"count by ({role}) (max_over_time(up{{{LABEL}}}[2h]) == 1)")
    assert set(seen) == {"master", "mapper", "reducer", "query"} and seen["mapper"] >= 3


def test_every_panel_has_data(namespace, upgrade, prometheus):
    board, now = json.loads(dashboard.FILE.read_text()), time.time()
    variables = {"$namespace": namespace.name, "$release": "volume", "$__rate_interval": "15s"}

    def filled(query):
        return re.sub(r"\$\w+", lambda variable: variables[variable[0]], query)

    for variable in board["templating"]["list"][1:]:
        selector, label = re.fullmatch(r"label_values\((.+), (\w+)\)", filled(variable["query"])).groups()
        assert variables[f"${variable['name']}"] in prometheus.by(label, selector)
    empty = []
    for panel in board["panels"]:
        for target in panel.get("targets", []):
            start = now if target.get("instant") else now - 3600
            found = prometheus.get("query_range", query=filled(target["expr"]), start=start, end=now, step=2)["result"]
            values = {value for series in found for _, value in series["values"]} - {"NaN"}
            legend = re.findall(r"{{(\w+)}}", target.get("legendFormat", ""))
            if not values:
                empty.append(target["expr"])
            assert all(label in series["metric"] for series in found for label in legend), target
    assert empty == []


def test_every_alert_runs_on_real_series(namespace, upgrade, prometheus):
    rules = rules_in(alert_rules(release="volume", namespace=namespace.name))
    [group] = [each for each in prometheus.get("rules")["groups"] if each["file"].endswith("volume.rules")]
    assert {rule["name"]: rule["health"] for rule in group["rules"]} == dict.fromkeys(rules, "ok")
    for name, rule in rules.items():
        selectors = re.findall(r"\w+{.*?}", rule["expr"])
        assert selectors and all(prometheus.by("pod", selector) for selector in selectors), name
    assert prometheus.firing("volume") <= {"DatotRepeatedRecoveries"}


def test_each_account_may_do_only_what_it_needs(namespace, release):
    def may(role, *action):
        account = f"--as=system:serviceaccount:{namespace.name}:volume-{role}"
        answer = namespace.attempt("kubectl", "auth", "can-i", account, *action).stdout
        return {"yes": True, "no": False}[answer.split()[0]]

    assert may("master", "watch", "endpointslices")
    assert may("master", "patch", "deployment/volume-mapper", "--subresource=scale")
    assert not may("master", "patch", "deployment/volume-query", "--subresource=scale")
    assert not may("master", "patch", "deployment/volume-mapper")
    assert not may("master", "get", "secrets")
    assert not may("master", "watch", "endpointslices", "--all-namespaces")
    assert not any(may(role, "watch", "endpointslices") for role in ("mapper", "reducer", "query"))
