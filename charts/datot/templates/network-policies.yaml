{{- with .Values.networkPolicy }}
{{- if .enabled }}
{{- $policy := . }}
{{- $workers := list "master" "mapper" "reducer" }}
{{- $callers := dict "master" (list "update" "test") "mapper" $workers "reducer" $workers "query" (list "test") }}
{{- range $role, $components := $callers }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "datot.metadata" (list $ $role) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "datot.selector" (list $ $role) | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: {{ include "datot.port" $role }}}]
      from:
        - podSelector:
            matchLabels: {{- include "datot.release" $ | nindent 14 }}
            matchExpressions:
              - {key: app.kubernetes.io/component, operator: In, values: {{ toJson $components }}}
        {{- with get $policy (print $role "From") }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    {{- /* A rule with no peers would admit everyone. */}}
    {{- with $policy.metricsFrom }}
    - ports: [{port: 9090}]
      from: {{- toYaml . | nindent 8 }}
    {{- end }}
{{- end }}
{{- end }}
{{- end }}
