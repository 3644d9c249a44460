"""Each alert under promtool: it fires on its fault, and nothing fires on a healthy release or for another's fault."""

import subprocess

import pytest
import yaml

from tests.chart.rendering import ROOT, alert_rules, needs, rules_in

pytestmark = needs("helm")

QUERY = 'grpc_service="datot.v1.Query", grpc_method="Interests"'
BATCH = 'grpc_service="datot.v1.Query", grpc_method="BatchInfer"'
MASTER_START = 'process_start_time_seconds{app_kubernetes_io_component="master"}'
# A sample a minute, in promtool's notation. All of it comes close to a threshold, or is no fault of the server's.
HEALTHY = {
    "datot_master_leading{}": "1x20 0x5 1x20",
    "datot_job_progress_age_seconds{}": "0+60x14 0+60x14 0+60x14",
    'datot_jobs_finished_total{state="failed"}': "4x40",
    'datot_jobs_finished_total{state="cancelled"}': "0+1x40",
    'datot_recoveries_total{cause="worker"}': "0x20 1x5 2x20",
    MASTER_START: "1x20 2x5 3x20",
    "datot_model_version{}": "1x40",
    "datot_model_age_seconds{}": "160000+60x40",
    "datot_model_behind{}": "0x22 1x8 0x10",
    f'datot_rpc_calls_total{{{QUERY}, grpc_code="OK"}}': "0+1000x40",
    f'datot_rpc_calls_total{{{QUERY}, grpc_code="NOT_FOUND"}}': "0+500x40",
    f'datot_rpc_calls_total{{{QUERY}, grpc_code="INTERNAL"}}': "0+10x40",
    'datot_rpc_calls_total{grpc_service="datot.v1.Mapper", grpc_code="UNAVAILABLE"}': "0+500x40",
    **{f'datot_rpc_seconds_bucket{{{QUERY}, le="{le}"}}': "0+1000x40" for le in ("1", "+Inf")},
    f'datot_rpc_seconds_bucket{{{QUERY}, le="0.25"}}': "0+995x40",
    **{f'datot_rpc_seconds_bucket{{{BATCH}, le="{le}"}}': "0+1000x40" for le in ("1", "+Inf")},
    f'datot_rpc_seconds_bucket{{{BATCH}, le="0.25"}}': "0x40",
}
FAULTS = [
    ("DatotJobStalled", "datot_job_progress_age_seconds{}", "0+60x40"),
    ("DatotJobFailed", 'datot_jobs_finished_total{state="failed"}', "4x10 5x30"),
    ("DatotRepeatedRecoveries", 'datot_recoveries_total{cause="worker"}', "0x20 1 2 3x20"),
    ("DatotRepeatedRecoveries", MASTER_START, "1x20 2 3 4x20"),
    ("DatotMasterDown", "datot_master_leading{}", "1x10 stale"),
    ("DatotMasterDown", "datot_master_leading{}", "1x10 0x30"),
    ("DatotModelOld", "datot_model_age_seconds{}", "172800+60x40"),
    ("DatotModelBehind", "datot_model_behind{}", "0x10 1x30"),
    ("DatotQueryDown", "datot_model_version{}", "1x10 stale"),
    ("DatotQueryErrors", f'datot_rpc_calls_total{{{QUERY}, grpc_code="INTERNAL"}}', "0+20x40"),
    ("DatotQueryErrors", f'datot_rpc_calls_total{{{QUERY}, grpc_code="FAILED_PRECONDITION"}}', "0+20x40"),
    ("DatotQueryLatency", f'datot_rpc_seconds_bucket{{{QUERY}, le="0.25"}}', "0+980x40"),
]


@pytest.fixture(scope="module")
def rules():
    return alert_rules()


def labels(release):
    return f'namespace="space", app_kubernetes_io_instance="{release}"'


def check(rules, folder, samples, firing):
    """`samples` has the series of each release, and `firing` the alerts of release one in the 30th minute."""
    series = [
        {"series": name.replace("{", f"{{{labels(release)}, "), "values": values}
        for release, each in samples.items()
        for name, values in each.items()
    ]
    expected = [{"labels": f'{{alertname="{name}", {labels("one")}}}', "value": 1} for name in firing]
    alerts = 'count by (alertname, namespace, app_kubernetes_io_instance) (ALERTS{alertstate="firing"})'
    case = {"input_series": series, "promql_expr_test": [{"expr": alerts, "eval_time": "30m", "exp_samples": expected}]}
    (folder / "rules.yaml").write_text(rules)
    (folder / "test.yaml").write_text(yaml.dump({"rule_files": ["rules.yaml"], "tests": [case | {"interval": "1m"}]}))
    done = subprocess.run(["promtool", "test", "rules", "test.yaml"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@needs("promtool")
@pytest.mark.parametrize(("alert", "name", "values"), FAULTS, ids=[fault[0] for fault in FAULTS])
def test_a_fault_fires_its_alert_and_no_other(rules, tmp_path, alert, name, values):
    check(rules, tmp_path, {"one": HEALTHY | {name: values}, "two": HEALTHY}, [alert])


@needs("promtool")
def test_a_healthy_release_is_quiet_beside_a_broken_one(rules, tmp_path):
    check(rules, tmp_path, {"one": HEALTHY, "two": HEALTHY | {name: values for _, name, values in FAULTS}}, [])


def test_every_alert_has_a_test_and_advice(rules):
    manual = (ROOT / "docs/kubernetes.md").read_text()
    assert set(rules_in(rules)) == {fault[0] for fault in FAULTS}
    assert [name for name in rules_in(rules) if f"**{name}.**" not in manual] == []
