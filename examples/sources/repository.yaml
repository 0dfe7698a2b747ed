# A Helm repository. The newest 1.2 release is installed, and later ones follow within the hour.
apiVersion: operatorcontroller.kubeplus/v1
kind: Operator
metadata:
  name: widgets
spec:
  chartURL: https://charts.example.com/stable
  chart: widgets
  version: "1.2.x"
  interval: 1h
  namespace: widgets
