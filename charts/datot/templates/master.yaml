{{- $name := include "datot.name" . -}}
{{- $storage := include "datot.storage" . -}}
{{- $args := list "master" "--kubernetes" (printf "--mappers=%s-mapper" $name) (printf "--reducers=%s-reducer" $name) -}}
{{- range list "state" "models" "inputs" -}}
  {{- $args = append $args (printf "--%s=%s/%s" . $storage .) -}}
{{- end -}}
{{- range .Values.inputs.urls -}}
  {{- $args = append $args (print "--inputs=" .) -}}
{{- end -}}
{{- if .Values.inputs.existingClaim -}}
  {{- $args = append $args "--inputs=/inputs" -}}
{{- end -}}
{{- with .Values.mapper -}}
  {{- if gt (max .replicas .idleReplicas) (int .maxReplicas) -}}
    {{- fail "mapper.replicas and mapper.idleReplicas must not exceed mapper.maxReplicas" -}}
  {{- end -}}
  {{- $args = append $args (print "--job-mappers=" .replicas) -}}
  {{- $args = append $args (print "--max-mappers=" .maxReplicas) -}}
  {{- $args = append $args (print "--idle-mappers=" .idleReplicas) -}}
{{- end -}}
{{ include "datot.deployment" (dict "root" . "role" "master" "args" $args "realm" "master" "drain" 2 "replicas" 1) }}
