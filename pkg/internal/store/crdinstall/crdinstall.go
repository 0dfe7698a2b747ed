// Package crdinstall installs and upgrades the manager's CRDs when the manager starts, because Helm never upgrades files in crds/.
package crdinstall

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/yaml"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/ownership"
	"github.com/operatormanager/operator-manager/pkg/internal/core/version"
	"github.com/operatormanager/operator-manager/pkg/internal/store/rollouts"
)

const (
	versionAnnotation = v1.Group + "/manager-version"
	digestAnnotation  = v1.Group + "/schema-digest"
	retryInterval     = 2 * time.Second
)

//go:embed operatorcontroller.kubeplus_operators.yaml
var operatorCRD []byte

//go:embed operatorcontroller.kubeplus_operatorrollouts.yaml
var rolloutCRD []byte

// Apply applies the Operator CRD, and retries until it succeeds or ctx is cancelled.
func Apply(ctx context.Context, config *rest.Config) error {
	return apply(ctx, config, operatorCRD, "")
}

// ApplyRollouts is Apply for the OperatorRollout CRD, on which it notes the fleet's namespaces.
func ApplyRollouts(ctx context.Context, config *rest.Config, namespaces []string) error {
	return apply(ctx, config, rolloutCRD, strings.Join(namespaces, ","))
}

func apply(ctx context.Context, config *rest.Config, definition []byte, namespaces string) error {
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return err
	}
	wanted := &unstructured.Unstructured{}
	if err := yaml.Unmarshal(definition, wanted); err != nil {
		return err
	}
	ownership.Annotate(wanted, map[string]string{versionAnnotation: version.Version, digestAnnotation: fmt.Sprintf("%x", sha256.Sum256(definition))})
	if namespaces != "" {
		ownership.Annotate(wanted, map[string]string{rollouts.NamespacesAnnotation: namespaces})
	}

	crds := client.Resource(apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions"))
	_ = wait.PollUntilContextCancel(ctx, retryInterval, true, func(ctx context.Context) (bool, error) {
		live, err := crds.Get(ctx, wanted.GetName(), metav1.GetOptions{})
		if apierrors.IsNotFound(err) || (err == nil && outdated(live.GetAnnotations(), wanted.GetAnnotations())) {
			_, err = crds.Apply(ctx, wanted.GetName(), wanted, metav1.ApplyOptions{FieldManager: ownership.FieldManager, Force: true})
		}
		if err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Could not apply the CRD "+wanted.GetName())
		}
		return err == nil, nil
	})
	return nil
}

// outdated reports whether the live CRD needs an update. It is false if a newer manager wrote the CRD, because after a
// downgrade the older schema would prune fields from Operators.
func outdated(live, wanted map[string]string) bool {
	writer, writerErr := semver.NewVersion(live[versionAnnotation])
	own, ownErr := semver.NewVersion(wanted[versionAnnotation])
	if writerErr == nil && ownErr == nil && writer.GreaterThan(own) {
		return false
	}
	return live[versionAnnotation] != wanted[versionAnnotation] || live[digestAnnotation] != wanted[digestAnnotation] ||
		live[rollouts.NamespacesAnnotation] != wanted[rollouts.NamespacesAnnotation]
}
