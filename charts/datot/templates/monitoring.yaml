{{- with .Values.monitoring }}
{{- if .operator.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "datot.metadata" (list $ "metrics") | nindent 2 }}
  {{- with .operator.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels: {{- include "datot.release" $ | nindent 6 }}
  podTargetLabels: [app.kubernetes.io/instance, app.kubernetes.io/component]
  endpoints:
    - {port: metrics, interval: 15s}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "datot.metadata" (list $ "alerts") | nindent 2 }}
  {{- with .operator.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec: {{- include "datot.alerts" $ | nindent 2 }}
{{- else }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "datot.metadata" (list $ "alerts") | nindent 2 }}
data:
  alerts.yaml: | {{- include "datot.alerts" $ | nindent 4 }}
{{- end }}
{{- if .dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "datot.metadata" (list $ "dashboard") | nindent 2 }}
  {{- with .dashboard.labels }}{{ toYaml . | nindent 4 }}{{ end }}
data:
  datot.json: | {{- $.Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
{{- end }}
