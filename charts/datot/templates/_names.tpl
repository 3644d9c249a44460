{{/* Templates that depend on a role take (list $ ROLE). */}}

{{/* What every name begins with. A CronJob's name has at most 52 characters, and a Service's begins with a letter. */}}
{{- define "datot.name" -}}
{{- $name := .Release.Name -}}
{{- if not (regexMatch "^[a-z][a-z0-9-]{0,44}$" $name) -}}
{{- fail "a release's name must be up to 45 letters, digits and hyphens, and begin with a letter" -}}
{{- end -}}
{{- $name -}}
{{- end }}

{{- define "datot.release" -}}
app.kubernetes.io/name: datot
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "datot.selector" -}}
{{ include "datot.release" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "datot.labels" -}}
{{- $ := first . -}}
{{ include "datot.selector" . }}
app.kubernetes.io/version: {{ $.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ $.Release.Service }}
{{- end }}

{{- define "datot.metadata" -}}
{{- $ := first . -}}
name: {{ include "datot.name" $ }}-{{ last . }}
namespace: {{ $.Release.Namespace | quote }}
labels: {{- include "datot.labels" . | nindent 2 }}
{{- end }}

{{- define "datot.port" -}}
{{ get (dict "query" 50051 "master" 50052 "mapper" 50053 "reducer" 50054) . }}
{{- end }}

{{- define "datot.address" -}}
{{- $ := first . -}}
{{ include "datot.name" $ }}-{{ last . }}.{{ $.Release.Namespace }}.svc:{{ include "datot.port" (last .) }}
{{- end }}

{{- define "datot.storage" -}}
{{ .Values.storage.url | trimSuffix "/" | default "/data" }}
{{- end }}

{{/* Not empty if all pods must share the volume's node. */}}
{{- define "datot.pinned" -}}
{{ if and (not .Values.storage.url) (eq .Values.storage.volume.accessMode "ReadWriteOnce") }}true{{ end }}
{{- end }}
