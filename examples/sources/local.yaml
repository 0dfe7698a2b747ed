# A chart's folder, or an archive, that is mounted inside the manager's --local-chart-dir.
apiVersion: operatorcontroller.kubeplus/v1
kind: Operator
metadata:
  name: widgets
spec:
  chartURL: /charts/widgets
  interval: 1m
  namespace: widgets
