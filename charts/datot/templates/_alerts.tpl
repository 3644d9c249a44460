{{/* The release's alert rules. docs/kubernetes.md says what to do about each. */}}
{{- define "datot.alerts" -}}
{{- $release := printf "namespace=%q, app_kubernetes_io_instance=%q" .Release.Namespace .Release.Name -}}
{{- $queries := printf "%s, grpc_service=\"datot.v1.Query\"" $release -}}
{{- $by := "by (namespace, app_kubernetes_io_instance)" -}}
{{- $faults := "FAILED_PRECONDITION|RESOURCE_EXHAUSTED|UNAVAILABLE|INTERNAL|DATA_LOSS" -}}
{{- with .Values.monitoring.alerts -}}
groups:
  - name: datot
    rules:
      - alert: DatotJobStalled
        expr: max {{ $by }} (datot_job_progress_age_seconds{ {{- $release -}} }) > {{ .stalledMinutes }} * 60
        for: 1m
        labels: {severity: warning}
        annotations: {summary: A job has got no further for {{ .stalledMinutes }} minutes.}
      - alert: DatotJobFailed
        expr: sum {{ $by }} (increase(datot_jobs_finished_total{ {{- $release }}, state="failed"}[1h])) > 0
        labels: {severity: warning}
        annotations: {summary: A job has failed in the last hour.}
      - alert: DatotRepeatedRecoveries
        # A master that crashes takes its counter with it, so its restarts are counted too.
        expr: >-
          round(sum {{ $by }} (increase(datot_recoveries_total{ {{- $release -}} }[30m]))) >= {{ .recoveries }}
          or sum {{ $by }} (changes(process_start_time_seconds{ {{- $release }}, app_kubernetes_io_component="master"}[30m]))
          >= {{ .recoveries }}
        labels: {severity: warning}
        annotations: {summary: Jobs keep returning to their checkpoints.}
      - alert: DatotMasterDown
        expr: absent(datot_master_leading{ {{- $release -}} } == 1)
        for: 10m
        labels:
          severity: warning
          namespace: {{ quote $.Release.Namespace }}
          app_kubernetes_io_instance: {{ quote $.Release.Name }}
        annotations: {summary: No master is running the jobs.}
      {{- if .modelAgeHours }}
      - alert: DatotModelOld
        expr: max {{ $by }} (datot_model_age_seconds{ {{- $release -}} }) > {{ .modelAgeHours }} * 3600
        for: 10m
        labels: {severity: warning}
        annotations: {summary: The model being served is over {{ .modelAgeHours }} hours old.}
      {{- end }}
      - alert: DatotModelBehind
        expr: max {{ $by }} (datot_model_behind{ {{- $release -}} }) == 1
        for: 10m
        labels: {severity: warning}
        annotations: {summary: A query pod cannot load the newest model.}
      {{- if or $.Values.query.replicas $.Values.query.autoscaling.enabled }}
      - alert: DatotQueryDown
        expr: absent(datot_model_version{ {{- $release -}} })
        for: 5m
        labels:
          severity: critical
          namespace: {{ quote $.Release.Namespace }}
          app_kubernetes_io_instance: {{ quote $.Release.Name }}
        annotations: {summary: No query pod is running.}
      {{- end }}
      - alert: DatotQueryErrors
        expr: >-
          100 * sum {{ $by }} (rate(datot_rpc_calls_total{ {{- $queries }}, grpc_code=~"{{ $faults }}"}[5m]))
          / sum {{ $by }} (rate(datot_rpc_calls_total{ {{- $queries -}} }[5m])) > {{ .errorPercent }}
        for: 5m
        labels: {severity: critical}
        annotations: {summary: Over {{ .errorPercent }}% of queries fail.}
      - alert: DatotQueryLatency
        expr: >-
          1000 * histogram_quantile(0.99, sum by (namespace, app_kubernetes_io_instance, le)
          (rate(datot_rpc_seconds_bucket{ {{- $queries }}, grpc_method!~"Batch.*|Audience"}[5m])))
          > {{ .latencyMilliseconds }}
        for: 10m
        labels: {severity: warning}
        annotations: {summary: One query in a hundred takes over {{ .latencyMilliseconds }} ms.}
{{- end }}
{{- end }}
