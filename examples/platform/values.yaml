# Values for charts/operator-manager: certificates, PostgreSQL and MySQL from one "helm install".
defaultDeletionPolicy: Protect

operators:
  cert-manager:
    chartURL: https://charts.jetstack.io
    chart: cert-manager
    version: "v1.21.1"
    namespace: cert-manager
    namespaceMetadata:
      labels:
        pod-security.kubernetes.io/enforce: restricted
    values:
      crds: {enabled: true}

  cloudnative-pg:
    chartURL: https://cloudnative-pg.github.io/charts
    chart: cloudnative-pg
    version: "0.29.0"
    namespace: cnpg-system

  mariadb-operator:
    chartURL: https://mariadb-operator.github.io/mariadb-operator
    chart: mariadb-operator
    version: "26.6.0"
    namespace: mariadb-system
    values:
      crds: {enabled: true}
      webhook:
        cert:
          certManager: {enabled: true}
