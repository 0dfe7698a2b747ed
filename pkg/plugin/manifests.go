package plugin

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/release/planner"
)

// readManifests returns the change that applying the files would be.
func (p *plugin) readManifests(files *resource.FilenameOptions) (change planner.Change, err error) {
	namespace, err := p.namespace()
	if err != nil {
		return change, err
	}
	err = resource.NewLocalBuilder().Unstructured().FilenameParam(false, files).Flatten().Do().Visit(func(info *resource.Info, err error) error {
		object, ok := info.Object.(*unstructured.Unstructured)
		if err != nil || !ok {
			return err
		}
		switch ref := manifest.RefOf(object); ref.GroupKind() {
		case manifest.Operator:
			change.Operators = append(change.Operators, object)
		case manifest.ConfigMap, manifest.Secret:
			ref.Namespace = cmp.Or(ref.Namespace, namespace)
			object.SetNamespace(ref.Namespace)
			change.Configs = append(change.Configs, object)
			if _, err := manifest.KeysOf(object); err != nil {
				return fmt.Errorf("%s in %s is not valid: %w", ref, info.Source, err)
			}
		default:
			object.SetNamespace(cmp.Or(ref.Namespace, namespace))
			change.Others = append(change.Others, planner.Manifest{File: info.Source, Object: object})
		}
		return nil
	})
	return change, err
}
