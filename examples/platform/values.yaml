# Values for charts/operator-manager: certificates, PostgreSQL and MySQL from one "helm install".
defaultDeletionPolicy: Protect

operators:
  cert-manager:
    chartURL: https://charts.jetstack.io/charts/cert-manager-v1.21.1.tgz
    namespace: cert-manager
    namespaceMetadata:
      labels:
        pod-security.kubernetes.io/enforce: restricted
    values:
      crds: {enabled: true}

  cloudnative-pg:
    chartURL: https://github.com/cloudnative-pg/charts/releases/download/cloudnative-pg-v0.29.0/cloudnative-pg-0.29.0.tgz
    namespace: cnpg-system

  mariadb-operator:
    chartURL: https://github.com/mariadb-operator/mariadb-operator/releases/download/mariadb-operator-26.6.0/mariadb-operator-26.6.0.tgz
    namespace: mariadb-system
    values:
      crds: {enabled: true}
      webhook:
        cert:
          certManager: {enabled: true}
