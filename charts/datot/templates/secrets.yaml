{{- if .Values.credentials.generate }}
{{- range list "query" "master" "workers" }}
{{- include "datot.makeCredentials" (list $ .) }}
{{- $made := get $.Values.made . }}
---
apiVersion: v1
kind: Secret
metadata: {{- include "datot.metadata" (list $ .) | nindent 2 }}
data: {{- toYaml $made.client | nindent 2 }}
---
apiVersion: v1
kind: Secret
type: kubernetes.io/tls
metadata: {{- include "datot.metadata" (list $ (print . "-tls")) | nindent 2 }}
data: {{- toYaml $made.server | nindent 2 }}
{{- end }}
{{- end }}
