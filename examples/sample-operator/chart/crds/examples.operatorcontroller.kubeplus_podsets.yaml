---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: podsets.examples.operatorcontroller.kubeplus
spec:
  group: examples.operatorcontroller.kubeplus
  names:
    kind: PodSet
    listKind: PodSetList
    plural: podsets
    singular: podset
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.replicas
      name: Desired
      type: integer
    - jsonPath: .status.replicas
      name: Current
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: PodSet keeps a number of identical pods running.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Spec says which pods are wanted.
            properties:
              image:
                default: registry.k8s.io/pause:3.10
                description: Image is the container image that the pods run. Changing
                  it replaces them.
                minLength: 1
                type: string
              replicas:
                description: Replicas is the number of pods.
                format: int32
                maximum: 1000
                minimum: 0
                type: integer
            required:
            - replicas
            type: object
          status:
            description: Status says which pods exist.
            properties:
              podNames:
                description: PodNames are the names of those pods, sorted.
                items:
                  type: string
                type: array
              replicas:
                description: Replicas is the number of pods that exist and are not
                  on their way out.
                format: int32
                type: integer
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name labels the pods, so it may have at most 63 characters
          rule: self.metadata.name.size() <= 63
    served: true
    storage: true
    subresources:
      status: {}
