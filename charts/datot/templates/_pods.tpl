{{- define "datot.podDefaults" -}}
# Links would set variables that begin with DATOT_.
enableServiceLinks: false
securityContext: {{- toYaml .Values.podSecurityContext | nindent 2 }}
{{- with .Values.imagePullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- end }}

{{- define "datot.containerDefaults" -}}
image: {{ required "name the image, as in --set image=NAME:TAG" .Values.image | quote }}
imagePullPolicy: {{ .Values.imagePullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{/* Takes (list $ ROLE). */}}
{{- define "datot.podLabels" -}}
{{ include "datot.labels" . }}
{{- with (first .).Values.podLabels }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{/* The spec of a pod that calls the services and ends. Takes root, command, and the realms that it may call. */}}
{{- define "datot.callerSpec" -}}
{{- $ := .root -}}
{{ include "datot.podDefaults" $ }}
restartPolicy: Never
automountServiceAccountToken: false
nodeSelector: {{ toJson $.Values.master.nodeSelector }}
tolerations: {{ toJson $.Values.master.tolerations }}
containers:
  - name: datot
    {{- include "datot.containerDefaults" $ | nindent 4 }}
    command: {{- toYaml .command | nindent 6 }}
    env:
      - {name: DATOT_MASTER, value: {{ include "datot.address" (list $ "master") | quote }}}
      - {name: DATOT_TOKEN_FILE, value: /credentials/master/token}
      - {name: DATOT_TLS_CA, value: /credentials/master/ca.crt}
      - name: JOB_UID
        valueFrom: {fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/controller-uid']"}}
    resources:
      requests: {cpu: 10m, memory: 128Mi}
      limits: {memory: 512Mi}
    volumeMounts:
      {{- include "datot.credentialMounts" .realms | trim | nindent 6 }}
volumes:
  {{- include "datot.credentialVolumes" (prepend .realms $) | trim | nindent 2 }}
{{- end }}
