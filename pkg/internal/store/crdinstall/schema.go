package crdinstall

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

// OperatorDefinition returns the Operator CRD, with which an Operator can be validated without a cluster.
func OperatorDefinition() (*apiextensionsv1.CustomResourceDefinition, error) {
	parsed := &apiextensionsv1.CustomResourceDefinition{}
	return parsed, yaml.Unmarshal(operatorCRD, parsed)
}
