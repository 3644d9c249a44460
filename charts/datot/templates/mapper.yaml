{{- /* It has no replicas, since an upgrade would then undo the master's scaling in the middle of a job. */ -}}
{{- $args := list "mapper" "--threads=$(CPU_LIMIT)" -}}
{{ include "datot.deployment" (dict "root" . "role" "mapper" "args" $args "realm" "workers" "drain" 5) }}
