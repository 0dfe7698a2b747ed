# First put the chart into a ConfigMap. Client-side "kubectl apply" fails on a chart above 190 KiB, such as this one:
# use "kubectl create", or "kubectl apply --server-side".
#
#   kubectl create configmap cloudnative-pg-chart --namespace default --from-file cloudnative-pg-0.29.0.tgz
apiVersion: operatorcontroller.kubeplus/v1
kind: Operator
metadata:
  name: cloudnative-pg
spec:
  chartURL: configmap://default/cloudnative-pg-chart
  namespace: cnpg-system
  deletionPolicy: Protect
