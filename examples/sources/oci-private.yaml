# A registry with a login, whose charts must be signed with `cosign sign --key`.
#   kubectl create secret docker-registry registry-login -n widgets --docker-server=registry.example.com --docker-username=reader --docker-password="$PASSWORD"
#   kubectl create secret generic cosign-keys -n widgets --from-file=cosign.pub
apiVersion: operatorcontroller.kubeplus/v1
kind: Operator
metadata:
  name: widgets
spec:
  chartURL: oci://registry.example.com/charts/widgets:1.2.3
  secretRef:
    name: registry-login
  verify:
    provider: cosign
    secretRef:
      name: cosign-keys
  namespace: widgets
