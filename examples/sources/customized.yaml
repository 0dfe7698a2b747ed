# A chart that is held to one namespace, gets a password from a Secret, and is patched where it has no value.
#   kubectl create serviceaccount installer -n widgets
#   kubectl create rolebinding installer -n widgets --clusterrole=admin --serviceaccount=widgets:installer
#   kubectl create secret generic database -n widgets --from-file=password
apiVersion: operatorcontroller.kubeplus/v1
kind: Operator
metadata:
  name: widgets
spec:
  chartURL: https://charts.example.com/stable
  chart: widgets
  version: "1.2.3"
  namespace: widgets
  serviceAccountName: installer
  valuesFrom:
    - kind: Secret
      name: database
      key: password
      targetPath: database.password
  patches:
    - target:
        kind: Deployment|Job
      patch: |
        spec:
          template:
            spec:
              nodeSelector:
                kubernetes.io/os: linux
    - target:
        kind: Deployment
      patch: |
        - op: add
          path: /spec/revisionHistoryLimit
          value: 2
