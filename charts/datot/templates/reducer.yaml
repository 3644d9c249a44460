{{- $reducer := dict "root" . "role" "reducer" "args" (list "reducer") "realm" "workers" "drain" 5 -}}
{{ include "datot.deployment" (set $reducer "replicas" .Values.reducer.replicas) }}
