apiVersion: v2
name: operator-manager
description: Installs, upgrades and deletes the Helm charts of Kubernetes operators
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.29.0-0"
keywords: [operator, helm, crd]
