{{- range list "mapper" "reducer" "query" }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "datot.metadata" (list $ .) | nindent 2 }}
spec:
  {{- if include "datot.pinned" $ }}
  # No pod can start elsewhere until all have left the volume's node, so holding one back would block a drain for ever.
  maxUnavailable: 100%
  {{- else }}
  maxUnavailable: 1
  {{- end }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "datot.selector" (list $ .) | nindent 6 }}
{{- end }}
