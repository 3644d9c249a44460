{{/*
A realm is the services that one credential opens: query, master or workers. Each has an authority of its own, so no
key or token is of use in another.

This puts the data of a realm's two Secrets in .Values.made.REALM, once, so that all templates see the same.
*/}}
{{- define "datot.makeCredentials" -}}
{{- $ := first . -}}
{{- $realm := last . -}}
{{- $made := $.Values.made | default dict -}}
{{- if not (hasKey $made $realm) -}}
  {{- $name := printf "%s-%s" (include "datot.name" $) $realm -}}
  {{- $client := (lookup "v1" "Secret" $.Release.Namespace $name).data | default dict -}}
  {{- $server := (lookup "v1" "Secret" $.Release.Namespace (print $name "-tls")).data | default dict -}}
  {{- if not (get $server "ca.crt") -}}
    {{- $service := printf "%s.%s" $name $.Release.Namespace -}}
    {{- $names := list $name $service (print $service ".svc") (print $service ".svc.cluster.local") "localhost" -}}
    {{- $names = ternary (list $name) (concat $names $.Values.credentials.names) (eq $realm "workers") -}}
    {{- $authority := genCAWithKey (print $name "-ca") 3650 (genPrivateKey "ecdsa") -}}
    {{- $pair := genSignedCertWithKey $name (list "127.0.0.1") $names 3650 $authority (genPrivateKey "ecdsa") -}}
    {{- $server = dict "ca.crt" (b64enc $authority.Cert) "tls.crt" (b64enc $pair.Cert) "tls.key" (b64enc $pair.Key) -}}
  {{- end -}}
  {{- $client = dict "token" ($client.token | default (randAlphaNum 48 | b64enc)) "ca.crt" (get $server "ca.crt") -}}
  {{- $_ := set $.Values "made" (set $made $realm (dict "client" $client "server" $server)) -}}
{{- end -}}
{{- end }}

{{/* Takes (list $ REALM...). Services read credentials at start-up, so new ones must replace the pods. */}}
{{- define "datot.credentialsChecksum" -}}
{{- $ := first . -}}
{{- $all := list -}}
{{- range rest . -}}
  {{- include "datot.makeCredentials" (list $ .) -}}
  {{- $all = append $all (get $.Values.made .) -}}
{{- end -}}
{{ toJson $all | sha256sum }}
{{- end }}

{{/* Takes (list $ SECRET...). Each is mounted at /credentials/SECRET. */}}
{{- define "datot.credentialVolumes" -}}
{{- $ := first . -}}
{{- range rest . }}
- name: {{ . }}
  secret: {secretName: {{ include "datot.name" $ }}-{{ . }}, defaultMode: 0440}
{{- end }}
{{- end }}

{{- define "datot.credentialMounts" -}}
{{- range . }}
- {name: {{ . }}, mountPath: /credentials/{{ . }}, readOnly: true}
{{- end }}
{{- end }}
