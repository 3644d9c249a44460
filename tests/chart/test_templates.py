"""What the test cluster cannot show: bad values, and objects that need several nodes or other controllers."""

import json
import subprocess

import pytest
import yaml

from tests.chart.rendering import CHART, Refused, alert_rules, needs, render

pytestmark = needs("helm")

ROLES = ("master", "mapper", "reducer", "query")


@pytest.fixture(scope="module")
def default():
    return render()


@pytest.fixture(scope="module")
def production():
    return render("--values", CHART / "values-production.yaml")


def pod(objects, role):
    return objects["Deployment", role]["spec"]["template"]["spec"]


def test_lint():
    subprocess.run(["helm", "lint", "--strict", "--quiet", CHART, "--set", "image=datot:1"], check=True)


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"image": ""}, "--set image="),
        ({"mappers": {"replicas": 2}}, "mappers"),
        ({"query": {"replica": 2}}, "replica"),
        ({"reducer": {"replicas": 0}}, "reducer"),
        ({"storage": {"url": "my-bucket"}}, "url"),
        ({"query": {"model": "../state"}}, "model"),
        ({"update": {"schedule": "daily"}}, "schedule"),
        ({"mapper": {"replicas": 17}}, "maxReplicas"),
        ({"release": "1st"}, "begin with a letter"),
    ],
)
def test_a_bad_value_is_refused_by_name(values, named):
    with pytest.raises(Refused, match=named):
        render(**values)


def test_pods_share_a_node_only_when_the_volume_demands_it(default, production):
    shared = render(storage={"volume": {"accessMode": "ReadWriteMany"}})
    for role in ROLES:
        [term] = pod(default, role)["affinity"]["podAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]
        assert term["topologyKey"] == "kubernetes.io/hostname"
        assert set(term["labelSelector"]["matchExpressions"][0]["values"]) == set(ROLES)
        assert "affinity" not in pod(shared, role) | pod(production, role)
    assert ("PersistentVolumeClaim", "data") not in production


def test_an_upgrade_leaves_the_scaling_to_whoever_does_it(default, production):
    assert "replicas" not in default["Deployment", "mapper"]["spec"]
    assert "replicas" not in production["Deployment", "query"]["spec"]
    assert production["HorizontalPodAutoscaler", "query"]["spec"]["scaleTargetRef"]["name"] == "one-query"


def test_a_query_pod_holds_nothing_that_writes_or_trains(default, production):
    spec = pod(default, "query")
    secrets = {volume["secret"]["secretName"] for volume in spec["volumes"] if "secret" in volume}
    assert secrets == {"one-query", "one-query-tls"}
    assert not spec["automountServiceAccountToken"]
    assert {"name": "data", "mountPath": "/data", "readOnly": True} in spec["containers"][0]["volumeMounts"]
    assert pod(production, "query")["containers"][0]["envFrom"] == [{"secretRef": {"name": "datot-bucket-read"}}]


def test_no_network_rule_is_open_to_all_when_its_list_is_emptied():
    objects = render(networkPolicy={"queryFrom": [], "metricsFrom": []})
    for role in ROLES:
        [rule] = objects["NetworkPolicy", role]["spec"]["ingress"]
        [peer] = rule["from"]
        assert peer["podSelector"]["matchLabels"]["app.kubernetes.io/instance"] == "one"
        assert "query" not in peer["podSelector"]["matchExpressions"][0]["values"]
        assert rule["ports"] == [{"port": pod(objects, role)["containers"][0]["ports"][0]["containerPort"]}]


def test_the_operator_gets_the_same_rules_and_every_service(production):
    assert production["PrometheusRule", "alerts"]["spec"] == yaml.safe_load(alert_rules())
    monitor = production["ServiceMonitor", "metrics"]["spec"]
    for role in ROLES:
        service = production["Service", role]
        assert monitor["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
        assert monitor["endpoints"][0]["port"] in [port["name"] for port in service["spec"]["ports"]]
    dashboard = production["ConfigMap", "dashboard"]["data"]["datot.json"]
    assert json.loads(dashboard) == json.loads((CHART / "files/dashboard.json").read_text())


def test_with_credentials_of_ones_own_every_rendering_is_the_same():
    objects = render(credentials={"generate": False})
    assert objects == render(credentials={"generate": False})
    assert not [name for kind, name in objects if kind == "Secret"]
