{{- $name := include "datot.name" . }}
{{- range list "master" "mapper" "reducer" "query" }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "datot.metadata" (list $ .) | nindent 2 }}
  annotations: {{ toJson (get $.Values .).serviceAccountAnnotations }}
automountServiceAccountToken: false
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "datot.metadata" (list . "master") | nindent 2 }}
rules:
  # Slices have generated names, so this cannot be narrower.
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [deployments/scale]
    resourceNames: [{{ $name }}-mapper]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "datot.metadata" (list . "master") | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}-master}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}-master, namespace: {{ quote .Release.Namespace }}}
