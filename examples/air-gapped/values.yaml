# Values for charts/operator-manager on a cluster that reaches nothing but its own registry. The charts are in a volume:
#
#   kubectl create namespace operator-manager
#   kubectl create configmap charts --namespace operator-manager --from-file cert-manager-v1.21.1.tgz --from-file cloudnative-pg-0.29.0.tgz
#
# A ConfigMap holds 1 MiB. For more, use a persistentVolumeClaim. If the registry needs a login, set imagePullSecrets here
# and in each chart's values.
image:
  registry: registry.example.com
localCharts:
  configMap:
    name: charts

defaultDeletionPolicy: Protect

operators:
  cert-manager:
    chartURL: /charts/cert-manager-v1.21.1.tgz
    namespace: cert-manager
    values:
      crds: {enabled: true}
      imageRegistry: registry.example.com

  cloudnative-pg:
    chartURL: /charts/cloudnative-pg-0.29.0.tgz
    namespace: cnpg-system
    values:
      image:
        repository: registry.example.com/cloudnative-pg/cloudnative-pg
