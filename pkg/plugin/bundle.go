package plugin

import (
	"bytes"
	"regexp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/chart/values"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
)

const archiveKey = "chart.tgz"

var localFiles = filesys.MakeFsOnDisk()

var remoteSource = regexp.MustCompile(`^(https?|oci|configmap|file|git\+(https?|ssh))://`)

// bundle is an Operator with the optional ConfigMap for its chart and Secret for its secret values.
type bundle struct {
	operator *v1.Operator
	chart    *corev1.ConfigMap
	secret   *corev1.Secret
}

// setArchive puts the chart into a ConfigMap, and points spec.chartURL at it.
func (b *bundle) setArchive(name string, archive []byte) {
	b.chart = &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: b.operator.Spec.Namespace},
		BinaryData: map[string][]byte{archiveKey: archive},
	}
	b.operator.Spec.ChartURL = name
}

// setValues puts the values that may be secret into a Secret, because anyone who may list Operators can read their spec.
func (b *bundle) setValues(secretName string, merged []byte, known cause.Secrets) error {
	plain, secret, err := values.Split(merged, known)
	if err != nil {
		return err
	}
	spec := &b.operator.Spec
	spec.Values, spec.ValuesYAML = nil, ""
	switch {
	case bytes.Contains(plain, []byte(":null")):
		// Client-side apply would drop the null from spec.values.
		text, err := yaml.JSONToYAML(plain)
		if err != nil {
			return err
		}
		spec.ValuesYAML = string(text)
	case plain != nil:
		spec.Values = &runtime.RawExtension{Raw: plain}
	}
	if secret == nil {
		return nil
	}
	text, err := yaml.JSONToYAML(secret)
	b.secret = &corev1.Secret{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
		ObjectMeta: metav1.ObjectMeta{Name: secretName, Namespace: spec.Namespace},
		Data:       map[string][]byte{"values.yaml": text},
	}
	spec.ValuesFrom = append(spec.ValuesFrom, v1.ValuesReference{Kind: "Secret", Name: secretName})
	return err
}

// objects returns the objects in the order in which to apply them.
func (b *bundle) objects() (objects []runtime.Object) {
	if b.chart != nil {
		objects = append(objects, b.chart)
	}
	if b.secret != nil {
		objects = append(objects, b.secret)
	}
	return append(objects, printable(b.operator))
}
