# Flux reads an Operator's conditions as they are, so "wait" needs no health check of its own.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: operators
  namespace: flux-system
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./operators
  interval: 10m
  prune: true
  wait: true
  timeout: 10m
---
# The instances are applied once their operators are ready.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: databases
  namespace: flux-system
spec:
  dependsOn:
    - name: operators
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./databases
  interval: 10m
  prune: false
