global: {scrape_interval: 3s, evaluation_interval: 3s}
rule_files: [/config/*.rules]
scrape_configs:
  - job_name: pods
    kubernetes_sd_configs:
      - {role: pod, namespaces: {names: [NAMESPACE]}}
    relabel_configs:
      - {action: keep, source_labels: [__meta_kubernetes_pod_annotation_prometheus_io_scrape], regex: "true"}
      - source_labels: [__address__, __meta_kubernetes_pod_annotation_prometheus_io_port]
        regex: (.+):\d+;(\d+)
        replacement: $1:$2
        target_label: __address__
      - {action: labelmap, regex: __meta_kubernetes_pod_label_(.+)}
      - {source_labels: [__meta_kubernetes_namespace], target_label: namespace}
      - {source_labels: [__meta_kubernetes_pod_name], target_label: pod}
