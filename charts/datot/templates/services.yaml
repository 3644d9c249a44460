{{- range list "master" "mapper" "reducer" "query" }}
---
apiVersion: v1
kind: Service
metadata: {{- include "datot.metadata" (list $ .) | nindent 2 }}
spec:
  {{- if ne . "master" }}
  # A cluster IP would tie each caller's connection to one pod.
  clusterIP: None
  {{- end }}
  selector: {{- include "datot.selector" (list $ .) | nindent 4 }}
  ports:
    - {name: grpc, port: {{ include "datot.port" . }}, targetPort: grpc}
    - {name: metrics, port: 9090, targetPort: metrics}
{{- end }}
