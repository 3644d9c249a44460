apiVersion: v2
name: datot
description: Learns topics and users' interests from documents and web logs, and answers over gRPC
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.28.0-0"
