# An archive in the cluster, for one without a way out. Upload it with:
#   kubectl create configmap widgets-chart -n widgets --from-file=widgets-1.2.3.tgz
apiVersion: operatorcontroller.kubeplus/v1
kind: Operator
metadata:
  name: widgets
spec:
  chartURL: configmap://widgets/widgets-chart
  namespace: widgets
