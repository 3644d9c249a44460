{{- $args := list "serve" (printf "%s/models/%s" (include "datot.storage" .) .Values.query.model) "--wait" -}}
{{- $query := dict "root" . "role" "query" "args" $args "realm" "query" "drain" .Values.query.drainSeconds -}}
{{- if not .Values.query.autoscaling.enabled -}}
  {{- $_ := set $query "replicas" .Values.query.replicas -}}
{{- end -}}
{{ include "datot.deployment" $query }}
