# The operator's own image.
image: sample-operator:dev

resources:
  requests:
    cpu: 10m
    memory: 32Mi
  limits:
    memory: 128Mi
