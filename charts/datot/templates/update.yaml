{{- with .Values.update }}
{{- if .schedule }}
{{- $command := concat (list "python" "-c" ($.Files.Get "files/update.py") (toJson .inputs) $.Values.query.model) .args }}
apiVersion: batch/v1
kind: CronJob
metadata: {{- include "datot.metadata" (list $ "update") | nindent 2 }}
spec:
  schedule: {{ quote .schedule }}
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 4
      # Bad input will be as bad the next time.
      podFailurePolicy:
        rules: [{action: FailJob, onExitCodes: {operator: In, values: [2]}}]
      template:
        metadata:
          labels: {{- include "datot.podLabels" (list $ "update") | nindent 12 }}
          annotations: {{ toJson $.Values.podAnnotations }}
        spec:
          {{- include "datot.callerSpec" (dict "root" $ "command" $command "realms" (list "master")) | nindent 10 }}
{{- end }}
{{- end }}
