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
    # Its webhook refuses every Certificate until its CA has been injected.
    readyWhen:
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingWebhookConfiguration
        name: cert-manager-webhook
        expression: self.webhooks.all(webhook, has(webhook.clientConfig.caBundle))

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
    # Its chart holds a Certificate. So it is installed after cert-manager, and uninstalled before it.
    dependsOn: [cert-manager]
    values:
      crds: {enabled: true}
      webhook:
        cert:
          certManager: {enabled: true}
