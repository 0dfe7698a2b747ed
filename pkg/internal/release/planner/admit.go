package planner

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/retry"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/crd"
	"github.com/operatormanager/operator-manager/pkg/internal/core/crd/compat"
	"github.com/operatormanager/operator-manager/pkg/internal/kube"
)

// admit validates and defaults an Operator's manifest, and returns it as it would be stored.
// settings are the spec fields that differ from the existing Operator's.
func (s *Session) admit(ctx context.Context, object *unstructured.Unstructured) (operator *v1.Operator, settings []string, err error) {
	live, exists := s.Operators.Get(object.GetName())
	admitted, err := Admit(ctx, s.Cluster, v1.GroupVersion.WithResource("operators"), object)
	if err != nil {
		return nil, nil, err
	}
	operator = &v1.Operator{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(admitted.Object, operator); err != nil || !exists {
		return operator, nil, err
	}
	if operator.Spec.Namespace != live.Spec.Namespace || operator.ReleaseName() != live.ReleaseName() {
		return nil, nil, errors.New("spec.name and spec.namespace are immutable: set deletionPolicy to KeepResources, delete the Operator, and apply it again")
	}
	operator.ObjectMeta, operator.Status = *live.ObjectMeta.DeepCopy(), live.Status
	for _, annotation := range []string{v1.RollbackAnnotation, v1.RetryAnnotation} {
		if request, asked := object.GetAnnotations()[annotation]; asked {
			metav1.SetMetaDataAnnotation(&operator.ObjectMeta, annotation, request)
		}
	}

	before, beforeErr := runtime.DefaultUnstructuredConverter.ToUnstructured(&live.Spec)
	after, afterErr := runtime.DefaultUnstructuredConverter.ToUnstructured(&operator.Spec)
	for _, field := range sets.List(sets.KeySet(before).Union(sets.KeySet(after))) {
		if !reflect.DeepEqual(before[field], after[field]) {
			settings = append(settings, field)
		}
	}
	return operator, settings, errors.Join(beforeErr, afterErr)
}

// Admit returns an Operator or a roll-out as the API server would store it, with the status of the one that exists.
func Admit(ctx context.Context, cluster *kube.Cluster, resource schema.GroupVersionResource, object *unstructured.Unstructured) (admitted *unstructured.Unstructured, err error) {
	client, dryRun := cluster.Client.Dynamic(kube.Resource{GroupVersionResource: resource}, ""), []string{metav1.DryRunAll}
	object = object.DeepCopy()
	object.SetNamespace("")
	object.SetResourceVersion("")
	var live *unstructured.Unstructured
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() (err error) {
		if live, err = client.Get(ctx, object.GetName(), metav1.GetOptions{}); apierrors.IsNotFound(err) {
			admitted, err = client.Create(ctx, object, metav1.CreateOptions{DryRun: dryRun, FieldValidation: metav1.FieldValidationStrict})
		} else if err == nil {
			live.Object["spec"] = object.Object["spec"]
			admitted, err = client.Update(ctx, live, metav1.UpdateOptions{DryRun: dryRun, FieldValidation: metav1.FieldValidationStrict})
		}
		return err
	})
	if !apierrors.IsForbidden(err) {
		return admitted, err
	}
	if admitted, err = admitLocally(ctx, cluster, resource.GroupResource().String(), object); err == nil && live != nil {
		admitted.Object["status"] = live.Object["status"]
	}
	return admitted, err
}

// admitLocally does the validation client-side, for users with read-only access, such as a check on a pull request.
func admitLocally(ctx context.Context, cluster *kube.Cluster, crdName string, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	definition, err := cluster.Client.GetCRD(ctx, crdName)
	if definition == nil {
		return nil, errors.Join(errors.New("cannot read the "+object.GetKind()+" CRD"), err)
	}
	unknown, err := crd.Prune(object, definition)
	if err != nil {
		return nil, err
	}
	if len(unknown) > 0 {
		return nil, fmt.Errorf("%w: see `kubectl explain %s.spec`", kube.UnknownFieldsError(unknown), strings.ToLower(object.GetKind()))
	}
	violations, err := compat.NewSchema(definition, v1.GroupVersion.Version).JudgeRendered(ctx, object.DeepCopy())
	if err != nil {
		return nil, err
	}
	if len(violations) > 0 {
		return nil, errors.New("it " + violations[0].Problem)
	}
	structural, err := crd.Structural(definition, v1.GroupVersion.Version)
	if err != nil {
		return nil, err
	}
	defaulting.PruneNonNullableNullsWithoutDefaults(object.Object, structural)
	defaulting.Default(object.Object, structural)
	return object, nil
}
