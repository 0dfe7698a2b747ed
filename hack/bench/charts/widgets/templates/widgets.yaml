apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.bench.test
spec:
  group: bench.test
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              {{- if .Values.harmful }}
              # Every instance loses a field, and breaks a rule.
              properties: {size: {type: integer, x-kubernetes-validations: [{rule: self > 1}]}}
              {{- else }}
              properties: {size: {type: integer}, legacy: {type: string}}
              {{- end }}
            status:
              type: object
              properties:
                phase: {type: string}
