"""The other pods of the namespace: Prometheus, an S3 server, and a service that queries."""

import json
import os
import secrets
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

from tests.chart.rendering import alert_rules
from tests.cluster.namespace import until

HERE = Path(__file__).parent


def start(namespace, name, image, command, volumes, port=None):
    """A restricted pod, with a writable /tmp. `volumes` are mounted at /NAME, and a port gets a Service."""
    volumes = volumes | {"tmp": {"emptyDir": {}}}
    container = {
        "name": name,
        "image": image,
        "command": command,
        "resources": {"requests": {"cpu": "100m"}},  # With none, a busy node starves it.
        "volumeMounts": [{"name": volume, "mountPath": f"/{volume}"} for volume in volumes],
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
    }
    spec = {
        "containers": [container],
        "volumes": [{"name": volume, **source} for volume, source in volumes.items()],
        "securityContext": {"runAsNonRoot": True, "runAsUser": 10001, "seccompProfile": {"type": "RuntimeDefault"}},
        "serviceAccountName": name,
        "enableServiceLinks": False,  # SeaweedFS would read S3_PORT.
        "terminationGracePeriodSeconds": 1,
    }
    objects = [{"kind": "ServiceAccount"}, {"kind": "Pod", "spec": spec}]
    if port:
        container["readinessProbe"] = {"tcpSocket": {"port": port}, "periodSeconds": 1}
        objects.append({"kind": "Service", "spec": {"selector": {"app": name}, "ports": [{"port": port}]}})
    common = {"apiVersion": "v1", "metadata": {"name": name, "labels": {"app": name}}}
    namespace.start("\n".join(json.dumps(each | common) for each in objects), name)


def files(namespace, name, contents):
    """A volume that holds them."""
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": contents}
    namespace.run("kubectl", "create", "--filename=-", input=json.dumps(secret))
    return {"secret": {"secretName": name}}


class Prometheus:
    def __init__(self, namespace, releases):
        self._namespace = namespace
        contents = {f"{name}.rules": alert_rules(release=name, namespace=namespace.name) for name in releases}
        contents["prometheus.yaml"] = (HERE / "prometheus.yaml").read_text().replace("NAMESPACE", namespace.name)
        namespace.run("kubectl", "create", "role", "prometheus", "--verb=list,watch", "--resource=pods")
        account = f"--serviceaccount={namespace.name}:prometheus"
        namespace.run("kubectl", "create", "rolebinding", "prometheus", "--role=prometheus", account)
        image = os.environ.get("PROMETHEUS_IMAGE", "prom/prometheus:v3.5.0")
        command = ["prometheus", "--config.file=/config/prometheus.yaml", "--storage.tsdb.path=/tmp/data"]
        start(namespace, "prometheus", image, command, {"config": files(namespace, "prometheus", contents)}, 9090)

    def get(self, path, **parameters):
        proxy = f"/api/v1/namespaces/{self._namespace.name}/services/prometheus:9090/proxy/api/v1"
        return json.loads(self._namespace.run("kubectl", "get", "--raw", f"{proxy}/{path}?{urlencode(parameters)}"))[
            "data"
        ]

    def by(self, label, query):
        """The value of each series now."""
        return {each["metric"][label]: float(each["value"][1]) for each in self.get("query", query=query)["result"]}

    def firing(self, release):
        return set(self.by("alertname", f'ALERTS{{alertstate="firing", app_kubernetes_io_instance="{release}"}}'))


def start_s3(namespace):
    """The variables for a writer and for a reader of its bucket, which is called `tests`."""
    rights = {"writer": ["Admin"], "reader": ["Read:tests", "List:tests"]}
    keys = {name: secrets.token_hex(16) for name in rights}
    identities = [
        {"name": name, "credentials": [{"accessKey": name, "secretKey": key}], "actions": rights[name]}
        for name, key in keys.items()
    ]
    config = files(namespace, "s3", {"s3.json": json.dumps({"identities": identities})})
    command = ["weed", "server", "-dir=/tmp", "-ip=127.0.0.1", "-ip.bind=0.0.0.0", "-master.telemetry=false"]
    command += ["-master.volumeSizeLimitMB=256", "-volume.max=32", "-s3", "-s3.config=/config/s3.json"]
    start(
        namespace,
        "s3",
        os.environ.get("SEAWEEDFS_IMAGE", "chrislusf/seaweedfs:4.18"),
        command,
        {"config": config},
        8333,
    )
    shell = ["kubectl", "exec", "--stdin", "s3", "--", "weed", "shell", "-master=127.0.0.1:9333"]
    until(lambda: "  tests" in namespace.attempt(*shell, input="s3.bucket.create -name tests\ns3.bucket.list\n").stdout)
    server = {"AWS_ENDPOINT_URL": f"http://s3.{namespace.name}.svc:8333", "AWS_ALLOW_HTTP": "true"}
    return [server | {"AWS_ACCESS_KEY_ID": name, "AWS_SECRET_ACCESS_KEY": key} for name, key in keys.items()]


class Caller:
    """A pod that has what the manual gives a service: the query Secret, and the Service's name."""

    def __init__(self, release):
        self._namespace, self.name = release.namespace, f"{release.name}-caller"
        self._address = f"{release.name}-query.{release.namespace.name}.svc:50051"
        volumes = {"query": {"secret": {"secretName": f"{release.name}-query"}}}
        start(self._namespace, self.name, self._namespace.image, ["sleep", "7200"], volumes)

    def _command(self, *arguments):
        code = (HERE / "in_pod.py").read_text()
        return ["kubectl", "exec", "--stdin", self.name, "--", "python", "-c", code, self._address, *arguments]

    def ask(self, user):
        return json.loads(self._namespace.run(*self._command("ask", user)))

    @contextmanager
    def load(self, user):
        """Steady calls. The result is filled at the end with the number of each outcome."""
        outcomes = {}
        with self._namespace.background(*self._command("load", user)) as process:
            assert process.stdout.readline() == "started\n"
            yield outcomes
            outcomes |= json.loads(process.communicate(timeout=120)[0])
