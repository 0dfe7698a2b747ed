# An OCI registry. In place of version, the address may end in :1.2.3 or @sha256:DIGEST, which `helm push` prints.
apiVersion: operatorcontroller.kubeplus/v1
kind: Operator
metadata:
  name: widgets
spec:
  chartURL: oci://registry.example.com/charts/widgets
  version: "^1.2"
  namespace: widgets
