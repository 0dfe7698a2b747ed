# Pass these after values.yaml on a cluster that has no pod network yet. Set both addresses to that of your API server.
bootstrap: true
apiServer:
  host: 192.0.2.10
  port: 6443
# Ports that are free on the nodes.
ports:
  metrics: 18080
  health: 18081
  api: 18443

operators:
  cilium:
    chartURL: https://helm.cilium.io
    chart: cilium
    version: "1.19.6"
    namespace: kube-system
    # Deleting this Operator must never take the network away.
    deletionPolicy: Orphan
    values:
      k8sServiceHost: 192.0.2.10
      k8sServicePort: 6443

  # These add to the entries in values.yaml. Their timeouts then start once there is a network.
  cert-manager:
    dependsOn: [cilium]
  cloudnative-pg:
    dependsOn: [cilium]
