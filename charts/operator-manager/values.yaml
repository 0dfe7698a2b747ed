# Operators to create with the manager, as a map from name to spec. They are marked "keep": removing an entry, or
# uninstalling this chart, leaves the Operator in place. To delete one, use kubectl.
#
#   operators:
#     cert-manager:
#       chartURL: https://charts.jetstack.io/charts/cert-manager-v1.21.1.tgz
#       namespace: cert-manager
operators: {}

# Helm 3's --wait does not look at custom resources, so there a hook waits until the Operators above are ready, with or
# without --wait. Helm 4 needs no hook and gets none.
waitForOperators: true

# For a cluster that has no pod network yet: run on the host's network, with the node's DNS, on nodes that are not ready.
# Each replica then needs a node of its own, and the namespace must allow the "privileged" Pod Security level.
bootstrap: false

# Where the manager reaches the API server, when the Service "kubernetes" does not work yet. The API server's
# certificate must name this host.
apiServer:
  host: ""
  port: 6443

# The ports that the manager listens on. With bootstrap, they must be free on the node.
ports:
  metrics: 8080
  health: 8081

# No image is published: build one with "make image".
image:
  registry: localhost
  repository: operator-manager
  # Defaults to the chart's appVersion.
  tag: ""
  # sha256:..., which wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
# Secrets in the release's namespace, as a list of {name: NAME}.
imagePullSecrets: []

# One replica leads and the others stand by.
replicas: 2

# The limit covers the manager and up to four render workers of 512 MiB each. They reach that only with a runaway chart.
resources:
  requests:
    cpu: 100m
    memory: 256Mi
  limits:
    memory: 3Gi

rbac:
  # Charts bring CRDs, webhooks and ClusterRoles, and Kubernetes lets no one grant a right that they lack. So by default the
  # manager may do everything. Name a ClusterRole here, and it gets only that role and what its own bookkeeping needs.
  existingClusterRole: ""

serviceAccount:
  annotations: {}

# For Operators that name no deletionPolicy: Delete, Protect, KeepResources or Orphan.
defaultDeletionPolicy: Delete
# Operators worked on at once. null leaves it to the manager.
concurrency: null
# The time that a chart's templates may take.
renderTimeout: 30s
# The detail of the log.
verbosity: 0

# A proxy for fetching charts. The API server is always reached directly.
proxy:
  http: ""
  https: ""
  noProxy: [localhost, 127.0.0.1, .svc, .cluster.local]

# CA certificates to trust when fetching charts, beside the public ones. They are read at start.
extraCAs:
  # PEM text, such as from --set-file extraCAs.pem=ca.crt
  pem: ""
  # A ConfigMap in the release's namespace, each of whose keys holds PEM text.
  configMap: ""

# A volume of charts, which the manager reads at /charts: any volume source that all replicas can mount, such as
# {persistentVolumeClaim: {claimName: charts}} or {configMap: {name: charts}}.
localCharts: {}

# An existing PriorityClass. If empty, the chart makes one that ranks above workloads and below the system's own pods.
priorityClassName: ""

podDisruptionBudget:
  # It is made only for two replicas or more.
  enabled: true

monitoring:
  # These two need the Prometheus Operator's CRDs to be there already.
  serviceMonitor:
    enabled: false
    interval: 30s
    labels: {}
  prometheusRule:
    enabled: false
    labels: {}
  # The Grafana dashboard, in a ConfigMap with the label that Grafana's sidecar looks for.
  dashboard:
    enabled: false
    labels:
      grafana_dashboard: "1"

nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
# If empty, replicas prefer different nodes and zones.
topologySpreadConstraints: []
podLabels: {}
podAnnotations: {}

# On OpenShift, which assigns the IDs itself, set runAsUser and runAsGroup to null.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile:
    type: RuntimeDefault

# Further flags and environment variables for the manager.
extraArgs: []
extraEnv: []
