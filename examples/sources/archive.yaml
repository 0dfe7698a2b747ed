# An archive on a web server, pinned to its content. `sha256sum widgets-1.2.3.tgz` gives the digest.
apiVersion: operatorcontroller.kubeplus/v1
kind: Operator
metadata:
  name: widgets
spec:
  chartURL: https://charts.example.com/widgets-1.2.3.tgz
  digest: sha256:0000000000000000000000000000000000000000000000000000000000000000
  namespace: widgets
