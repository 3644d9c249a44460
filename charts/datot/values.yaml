# docs/kubernetes.md is the manual. Only the image must be given.

# NAME:TAG or NAME@DIGEST, built from the Dockerfile.
image: ""
imagePullPolicy: IfNotPresent
# The names of Secrets.
imagePullSecrets: []

# Everything durable lives in one place, under models/, state/ and inputs/.
storage:
  # s3://BUCKET/PREFIX, gs://... or az://..., not shared with another release. Empty means the volume below.
  url: ""
  # A Secret whose keys become variables, such as AWS_ACCESS_KEY_ID. Without one, the pod's identity is used.
  secret: ""
  # The same for query pods, which need only read models/. Empty means the Secret above.
  querySecret: ""
  # Variables that are not secret, such as AWS_REGION or AWS_ENDPOINT.
  env: {}
  # It is mounted at /data, and outlives `helm uninstall`.
  volume:
    existingClaim: ""
    # Empty means the cluster's default.
    storageClass: ""
    size: 20Gi
    # ReadWriteOnce keeps all pods on one node.
    accessMode: ReadWriteOnce

# Where else jobs may read, besides inputs/ in the storage and their own uploads.
inputs:
  # Buckets, such as s3://logs/nginx.
  urls: []
  # A claim that other programs write to. It is mounted read-only at /inputs.
  existingClaim: ""

credentials:
  # Make tokens and certificates once, and keep them through upgrades. Turn it off to bring the Secrets yourself,
  # as tools that use `helm template` must: they cannot see the earlier ones, and would make new ones each time.
  generate: true
  # More DNS names for the certificates of the master and the query pods, when they are first made.
  names: []

master:
  resources:
    requests: {cpu: 50m, memory: 256Mi}
    limits: {memory: 1Gi}
  # More flags for `datot master`, such as --upload-limit=50. The other roles take `args` too.
  args: []
  # Each role takes these three as well.
  nodeSelector: {}
  tolerations: []
  # For the pod's cloud identity, such as eks.amazonaws.com/role-arn.
  serviceAccountAnnotations: {}

# The master scales the mappers. Few large ones are better than many small ones.
mapper:
  # For a job without --mappers.
  replicas: 1
  # Whatever a job asks for.
  maxReplicas: 16
  # Between jobs.
  idleReplicas: 0
  # A mapper runs a thread for each core of its CPU limit, or of its node if that is null.
  resources:
    requests: {cpu: 200m, memory: 512Mi}
    limits: {cpu: 2, memory: 4Gi}
  args: []
  nodeSelector: {}
  tolerations: []
  serviceAccountAnnotations: {}

reducer:
  replicas: 1
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 2Gi}
  args: []
  nodeSelector: {}
  tolerations: []
  serviceAccountAnnotations: {}

query:
  # The model to serve, under models/. It is a job's --out.
  model: main
  replicas: 2
  # A stopping pod goes on answering for this long. It must outlast the cluster's DNS cache, usually 30 seconds,
  # or a caller may be left with none but old addresses.
  drainSeconds: 35
  # It needs metrics-server, and replaces `replicas`.
  autoscaling:
    enabled: false
    minReplicas: 2
    maxReplicas: 10
    # The average use to aim for. A query pod seldom uses more than one core.
    cpu: 600m
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 2Gi}
  args: []
  nodeSelector: {}
  tolerations: []
  serviceAccountAnnotations: {}

# Add new logs to query.model on a schedule.
update:
  # In cron's syntax and UTC, such as "30 2 * * *". Empty means never.
  schedule: ""
  # Files, folders or globs: under inputs/ in the storage, or in full under one of `inputs`. An event that the model
  # has is not counted again, but its file is read again. To avoid that, %Y, %m and %d stand for yesterday's date;
  # a day whose update fails or is skipped is then yours to submit.
  inputs: [logs]
  # More flags for `datot jobs submit update`, such as --window=90d.
  args: []

# Which pods may connect. Workers take calls only from each other and the master. Each list holds NetworkPolicy peers.
networkPolicy:
  enabled: true
  # Every pod of this namespace.
  queryFrom: [{podSelector: {}}]
  # Besides the release's own pods. `kubectl port-forward` needs no entry.
  masterFrom: []
  # Every pod of the cluster. Metrics hold no user's data.
  metricsFrom: [{namespaceSelector: {}}]

monitoring:
  # The prometheus.io/ annotations on pods.
  annotations: true
  # A ServiceMonitor and a PrometheusRule. Without them, the rules are in a ConfigMap.
  operator:
    enabled: false
    # Those that your Prometheus selects by.
    labels: {}
  # A ConfigMap for Grafana's sidecar. One dashboard shows all releases.
  dashboard:
    enabled: false
    labels: {grafana_dashboard: "1"}
  alerts:
    # A job has got no further for this long.
    stalledMinutes: 15
    # A master has returned to a checkpoint this often in half an hour.
    recoveries: 3
    # The model being served is this old. 0 is never.
    modelAgeHours: 48
    # This share of queries fails through the server's fault.
    errorPercent: 1
    # One query in a hundred takes this long, batches and audiences aside.
    latencyMilliseconds: 250

# For every pod.
podLabels: {}
podAnnotations: {}
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
