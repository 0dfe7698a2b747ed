apiVersion: examples.operatorcontroller.kubeplus/v1
kind: PodSet
metadata:
  name: hello
  namespace: default
spec:
  replicas: 3
