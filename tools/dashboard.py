"""Generate the chart's Grafana dashboard: python -m tools.dashboard"""

from itertools import count
from pathlib import Path

from grafana_foundation_sdk.builders import dashboard, prometheus, stat, timeseries
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models import units
from grafana_foundation_sdk.models.dashboard import (
    DashboardCursorSync,
    DataSourceRef,
    FieldColorModeId,
    VariableRefresh,
)

FILE = Path(__file__).resolve().parent.parent / "charts/datot/files/dashboard.json"
SOURCE = DataSourceRef(type_val="prometheus", uid="${source}")
RELEASE = 'namespace="$namespace", app_kubernetes_io_instance="$release"'
QUERIES = 'grpc_service="datot.v1.Query"'

Panel = stat.Panel | timeseries.Panel


def series(metric: str, *matchers: str) -> str:
    return f"{metric}{{{', '.join([RELEASE, *matchers])}}}"


def highest(metric: str) -> str:
    """During an upgrade there are two masters, and query pods differ for a moment after a new version."""
    return f"max({series(metric)})"


def rate(metric: str, *matchers: str, by: str = "") -> str:
    return f"sum by ({by}) (rate({series(metric, *matchers)}[$__rate_interval]))"


def latency(quantile: float) -> str:
    return f"histogram_quantile({quantile}, {rate('datot_rpc_seconds_bucket', QUERIES, by='le')})"


def number(title: str, unit: str, expression: str) -> Panel:
    query = prometheus.Dataquery().expr(expression).instant().ref_id("A")
    plain = dashboard.FieldColor().mode(FieldColorModeId.FIXED).fixed_color("text")  # By default, 80 turns red.
    return stat.Panel().title(title).unit(unit).color_scheme(plain).with_target(query).span(4).height(4)


def graph(title: str, unit: str, description: str, lines: dict[str, str]) -> Panel:
    """`lines` has an expression for each legend."""
    panel = timeseries.Panel().title(title).description(description).unit(unit).span(8).height(8)
    for ref, (legend, expression) in zip("ABCD", lines.items(), strict=False):
        panel.with_target(prometheus.Dataquery().expr(expression).legend_format(legend).ref_id(ref))
    return panel


def overview() -> list[Panel]:
    return [
        number("Model version", units.NoUnit, f"min({series('datot_model_version')})"),
        number("Model age", units.Seconds, highest("datot_model_age_seconds")),
        number("Query pods", units.Short, f"count({series('datot_model_version')})"),
        number("Pods behind the newest model", units.Short, f"sum({series('datot_model_behind')})"),
        number("Jobs running", units.Short, "max({})".format(series("datot_jobs", 'state="running"'))),
        number("Jobs queued", units.Short, "max({})".format(series("datot_jobs", 'state="queued"'))),
    ]


def training() -> list[Panel]:
    sweeps = {"done": highest("datot_job_sweep"), "expected": highest("datot_job_sweeps")}
    ages = {
        "since progress": highest("datot_job_progress_age_seconds"),
        "since a checkpoint": highest("datot_job_checkpoint_age_seconds"),
    }
    events = {
        "job {{state}}": f"round(sum by (state) (increase({series('datot_jobs_finished_total')}[1h])))",
        "recovery: {{cause}}": f"round(sum by (cause) (increase({series('datot_recoveries_total')}[1h])))",
    }
    mappers = 'app_kubernetes_io_component="mapper"'
    return [
        graph("Sweeps", units.Short, "Of the running job.", sweeps),
        graph(
            "Fit",
            units.NoUnit,
            "The joint log-likelihood a token. It rises, then levels off.",
            {"fit": f"{highest('datot_job_fit')} != 0"},
        ),
        graph("Tokens a second", units.Short, "By mapper.", {"{{pod}}": rate("datot_sampled_tokens_total", by="pod")}),
        graph(
            "Mappers' time",
            units.Short,
            "Seconds a second. If sampling is the smaller part, more mappers will not help.",
            {"{{activity}}": rate("datot_worker_seconds_total", mappers, by="activity")},
        ),
        graph(
            "Exchange",
            units.BytesPerSecondSI,
            "Counts and priors, as the mappers see them.",
            {"{{direction}}": rate("datot_exchanged_bytes_total", mappers, by="direction")},
        ),
        graph(
            "Workers",
            units.Short,
            "Those that answer the master.",
            {"{{role}}": f"max by (role) ({series('datot_workers')})"},
        ),
        graph("Waiting", units.Seconds, "A fault loses the work since the last checkpoint.", ages).span(12),
        graph("In the last hour", units.Short, "Jobs that ended, and returns to a checkpoint.", events).span(12),
    ]


def serving() -> list[Panel]:
    def calls(by: str, description: str) -> Panel:
        used = f"{rate('datot_rpc_calls_total', QUERIES, by=by)} > 0"
        return graph(
            f"Calls by {by.removeprefix('grpc_')}", units.RequestsPerSecond, description, {"{{" + by + "}}": used}
        )

    unknown = f"{rate('datot_query_unknown_tokens_total')} / {rate('datot_query_tokens_total')}"
    return [
        calls("grpc_method", "A batch is one call."),
        calls("grpc_code", "NOT_FOUND, INVALID_ARGUMENT and UNAUTHENTICATED are the caller's doing."),
        calls("pod", "If it is uneven, a caller does not balance its calls."),
        graph("Latency", units.Seconds, "From arrival to reply.", {"median": latency(0.5), "99%": latency(0.99)}),
        graph(
            "Open calls",
            units.Short,
            "Waiting or running. A pod refuses calls beyond its --max-calls.",
            {"{{pod}}": f"sum by (pod) ({series('datot_rpc_open_calls', QUERIES)})"},
        ),
        graph(
            "Unknown words", units.PercentUnit, "Of the words in requests. Retrain if it climbs.", {"share": unknown}
        ),
    ]


def pods() -> list[Panel]:
    memory = series("process_resident_memory_bytes")
    return [
        graph("CPU", units.Short, "Cores in use.", {"{{pod}}": rate("process_cpu_seconds_total", by="pod")}).span(12),
        graph("Memory", units.BytesIEC, "Resident, mapped files included.", {"{{pod}}": memory}).span(12),
    ]


def choice(name: str, query: str) -> dashboard.QueryVariable:
    return dashboard.QueryVariable(name).datasource(SOURCE).query(query).refresh(VariableRefresh.ON_TIME_RANGE_CHANGED)


def generate() -> str:
    board = dashboard.Dashboard("datot").uid("datot").time("now-3h", "now").refresh("30s")
    board.tooltip(DashboardCursorSync.CROSSHAIR)
    board.with_variable(dashboard.DatasourceVariable("source").type("prometheus"))
    board.with_variable(choice("namespace", "label_values(datot_master_leading, namespace)"))
    releases = 'label_values(datot_master_leading{namespace="$namespace"}, app_kubernetes_io_instance)'
    board.with_variable(choice("release", releases))
    ids = count(1)
    for row in (overview, training, serving, pods):
        board.with_row(dashboard.Row(row.__name__.capitalize()).id(next(ids)))
        for panel in row():
            board.with_panel(panel.datasource(SOURCE).id(next(ids)))
    return JSONEncoder(sort_keys=True, indent=1).encode(board.build()) + "\n"


if __name__ == "__main__":
    FILE.write_text(generate(), encoding="utf-8")
