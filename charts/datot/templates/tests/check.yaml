{{- $command := list "python" "-c" (.Files.Get "files/check.py") (include "datot.address" (list . "query")) -}}
apiVersion: v1
kind: Pod
metadata:
  name: {{ include "datot.name" . }}-test
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "datot.podLabels" (list . "test") | nindent 4 }}
  annotations: {{- merge (dict "helm.sh/hook" "test") .Values.podAnnotations | toYaml | nindent 4 }}
spec:
  {{- include "datot.callerSpec" (dict "root" . "command" $command "realms" (list "master" "query")) | nindent 2 }}
