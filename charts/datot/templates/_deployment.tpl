{{/*
A service's Deployment. It takes:
  root, role
  args       the command, without the flags that all services share
  realm      whose credentials it listens with
  drain      the seconds for which it goes on answering once it is told to stop
  replicas   left out if something else scales it
*/}}
{{- define "datot.deployment" -}}
{{- $ := .root -}}
{{- $role := .role -}}
{{- $this := list $ $role -}}
{{- $values := get $.Values $role -}}
{{- $name := include "datot.name" $ -}}
{{- $storage := $.Values.storage -}}
{{- $realms := ternary (list .realm "workers") (list .realm) (eq $role "master") -}}
{{- $secrets := append $realms (print .realm "-tls") -}}
{{- $prefix := ternary "DATOT_WORKER_" "DATOT_" (eq .realm "workers") -}}
{{- $inputs := and (has $role (list "master" "mapper")) $.Values.inputs.existingClaim -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "datot.metadata" $this | nindent 2 }}
spec:
  {{- if hasKey . "replicas" }}
  replicas: {{ .replicas }}
  {{- end }}
  strategy:
    {{- if eq $role "mapper" }}
    # A cluster may have no room for a second set of mappers, and a job survives without any.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 100%}
    {{- else }}
    rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}
    {{- end }}
  selector:
    matchLabels: {{- include "datot.selector" $this | nindent 6 }}
  template:
    metadata:
      labels: {{- include "datot.podLabels" $this | nindent 8 }}
      annotations:
        {{- if $.Values.credentials.generate }}
        checksum/credentials: {{ include "datot.credentialsChecksum" (prepend $realms $) | quote }}
        {{- end }}
        {{- if $.Values.monitoring.annotations }}
        prometheus.io/scrape: "true"
        prometheus.io/port: "9090"
        {{- end }}
        {{- with $.Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      {{- include "datot.podDefaults" $ | nindent 6 }}
      serviceAccountName: {{ $name }}-{{ $role }}
      automountServiceAccountToken: {{ eq $role "master" }}
      # Open calls get 20 seconds after the delay.
      terminationGracePeriodSeconds: {{ add .drain 25 }}
      nodeSelector: {{ toJson $values.nodeSelector }}
      tolerations: {{ toJson $values.tolerations }}
      {{- if include "datot.pinned" $ }}
      # The first pod goes wherever the volume can, and the others join it.
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {{- include "datot.release" $ | nindent 18 }}
                matchExpressions:
                  - {key: app.kubernetes.io/component, operator: In, values: [master, mapper, reducer, query]}
      {{- else }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "datot.selector" $this | nindent 14 }}
      {{- end }}
      containers:
        - name: datot
          {{- include "datot.containerDefaults" $ | nindent 10 }}
          args:
            {{- toYaml .args | nindent 12 }}
            - --host=0.0.0.0
            - --port={{ include "datot.port" $role }}
            - --probe-port=9091
            - --metrics-port=9090
            - --drain-delay={{ .drain }}
            {{- range $values.args }}
            - {{ quote . }}
            {{- end }}
          ports:
            - {name: grpc, containerPort: {{ include "datot.port" $role }}}
            - {name: metrics, containerPort: 9090}
          env:
            - {name: {{ $prefix }}TOKEN_FILE, value: /credentials/{{ .realm }}/token}
            - {name: {{ $prefix }}TLS_CERT, value: /credentials/{{ .realm }}-tls/tls.crt}
            - {name: {{ $prefix }}TLS_KEY, value: /credentials/{{ .realm }}-tls/tls.key}
            {{- if eq $role "master" }}
            # For `datot jobs` in this pod.
            - {name: DATOT_TLS_CA, value: /credentials/master/ca.crt}
            - {name: DATOT_WORKER_TOKEN_FILE, value: /credentials/workers/token}
            {{- end }}
            {{- if has "workers" $realms }}
            - {name: DATOT_WORKER_TLS_CA, value: /credentials/workers/ca.crt}
            - {name: DATOT_WORKER_TLS_NAME, value: {{ $name }}-workers}
            {{- end }}
            {{- if eq $role "mapper" }}
            - name: CPU_LIMIT
              valueFrom: {resourceFieldRef: {resource: limits.cpu, divisor: "1"}}
            {{- end }}
            {{- range $variable, $value := $storage.env }}
            - {name: {{ quote $variable }}, value: {{ quote $value }}}
            {{- end }}
          {{- with ternary $storage.querySecret "" (eq $role "query") | default $storage.secret }}
          envFrom: [{secretRef: {name: {{ quote . }}}}]
          {{- end }}
          resources: {{- toYaml $values.resources | nindent 12 }}
          # Liveness holds from the moment that the port opens. Readiness waits for the kernels and the model.
          startupProbe:
            grpc: {port: 9091, service: liveness}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 150
          livenessProbe:
            grpc: {port: 9091, service: liveness}
            periodSeconds: 20
            timeoutSeconds: 15
            failureThreshold: 6
          readinessProbe:
            grpc: {port: 9091}
            periodSeconds: 2
            timeoutSeconds: 10
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- include "datot.credentialMounts" $secrets | trim | nindent 12 }}
            {{- if not $storage.url }}
            - {name: data, mountPath: /data, readOnly: {{ eq $role "query" }}}
            {{- end }}
            {{- if $inputs }}
            - {name: inputs, mountPath: /inputs, readOnly: true}
            {{- end }}
      volumes:
        - {name: tmp, emptyDir: {}}
        {{- include "datot.credentialVolumes" (prepend $secrets $) | trim | nindent 8 }}
        {{- if not $storage.url }}
        - name: data
          persistentVolumeClaim: {claimName: {{ $storage.volume.existingClaim | default (print $name "-data") | quote }}}
        {{- end }}
        {{- if $inputs }}
        - name: inputs
          persistentVolumeClaim: {claimName: {{ quote $inputs }}, readOnly: true}
        {{- end }}
{{- end }}
