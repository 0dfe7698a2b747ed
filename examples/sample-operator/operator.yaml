# Installs the sample operator from a ConfigMap that holds its chart:
#
#   helm package examples/sample-operator/chart --destination dist
#   kubectl create configmap sample-operator --namespace default --from-file dist/sample-operator-0.1.0.tgz
apiVersion: operatorcontroller.kubeplus/v1
kind: Operator
metadata:
  name: sample-operator
spec:
  chartURL: configmap://default/sample-operator
  namespace: sample-operator
