# A repository with a login and a private CA, whose charts must be signed with `helm package --sign`.
#   kubectl create secret generic charts-login -n widgets --from-literal=username=reader --from-file=password --from-file=ca.crt
#   gpg --export publisher@example.com > pubring.gpg
#   kubectl create secret generic publisher-keys -n widgets --from-file=pubring.gpg
apiVersion: operatorcontroller.kubeplus/v1
kind: Operator
metadata:
  name: widgets
spec:
  chartURL: https://charts.example.com/private
  chart: widgets
  version: "1.2.3"
  secretRef:
    name: charts-login
  verify:
    provider: helm
    secretRef:
      name: publisher-keys
  namespace: widgets
