# A starting point for a cluster of several nodes, with a bucket, metrics-server and the Prometheus Operator.

storage:
  url: s3://my-bucket/datot
  env: {AWS_REGION: eu-west-1}
  # Keys, in Secrets of yours. For the pods' identities, make both empty and annotate the service accounts.
  secret: datot-bucket
  # Whoever can write to the bucket can run jobs, so the query pods get keys that only list and read models/.
  querySecret: datot-bucket-read

#           url                    keys in the Secret                    serviceAccountAnnotations of each role
# S3        s3://BUCKET/PREFIX     AWS_ACCESS_KEY_ID,                    eks.amazonaws.com/role-arn
#                                  AWS_SECRET_ACCESS_KEY
# GCS       gs://BUCKET/PREFIX     GOOGLE_SERVICE_ACCOUNT_KEY            iam.gke.io/gcp-service-account
# Azure     az://CONTAINER/PREFIX  AZURE_STORAGE_ACCOUNT_KEY             azure.workload.identity/client-id
#
# Azure also needs AZURE_STORAGE_ACCOUNT_NAME in storage.env, and for an identity
# podLabels: {azure.workload.identity/use: "true"}.

master:
  resources:
    requests: {cpu: 250m, memory: 512Mi}

mapper:
  replicas: 4
  maxReplicas: 32
  resources:
    requests: {cpu: 14, memory: 24Gi}
    limits: {cpu: 14, memory: 24Gi}

reducer:
  replicas: 2
  resources:
    requests: {cpu: 2, memory: 4Gi}
    limits: {memory: 4Gi}

query:
  autoscaling: {enabled: true}
  resources:
    requests: {cpu: 1, memory: 4Gi}
    limits: {memory: 4Gi}

update:
  schedule: "30 2 * * *"

monitoring:
  annotations: false
  operator: {enabled: true}
  dashboard: {enabled: true}
