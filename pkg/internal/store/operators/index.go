package operators

import (
	"slices"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/chart/source"
	"github.com/operatormanager/operator-manager/pkg/internal/core/crd"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/ownership"
)

// indexKeys returns an Operator's index keys: the objects, Operators and release that it refers to.
func indexKeys(operator *v1.Operator) []string {
	terms := []string{manifest.NewRef(manifest.Namespace, "", operator.Spec.Namespace).String()}
	for _, ref := range source.References(operator) {
		terms = append(terms, ref.String())
	}
	for _, namespace := range operator.Status.Namespaces {
		terms = append(terms, manifest.NewRef(manifest.Namespace, "", namespace).String())
	}
	for _, name := range operator.Status.CustomResourceDefinitions {
		terms = append(terms, crd.Ref(name).String())
	}
	for _, name := range operator.Status.OperatedKinds {
		terms = append(terms, operatedKey(name))
	}
	for _, name := range operator.Status.ExpectedKinds {
		terms = append(terms, expectedKey(name))
	}
	for _, name := range operator.Spec.DependsOn {
		terms = append(terms, dependencyKey(name))
	}
	if parent := ownership.HolderOf(operator).Operator; parent != "" {
		terms = append(terms, renderedKey(parent))
	}
	if len(ownership.ForeignReferences(operator)) > 0 {
		terms = append(terms, ownedKey)
	}
	return append(terms, releaseKey(operator.Spec.Namespace, operator.ReleaseName()))
}

const ownedKey = "has an owner"

func dependencyKey(name string) string { return "depends on " + name }

func renderedKey(name string) string { return "rendered by " + name }

func operatedKey(crd string) string { return "operates " + crd }

func expectedKey(crd string) string { return "expects " + crd }

func releaseKey(namespace, name string) string { return "release " + namespace + "/" + name }

// AnyHasOwner reports whether some Operator has an owner reference that the manager has not written.
func (s *Store) AnyHasOwner() bool { return len(s.cache.Find(ownedKey)) > 0 }

// Dependents returns the Operators whose spec.dependsOn has the name.
func (s *Store) Dependents(name string) []*v1.Operator { return s.cache.Find(dependencyKey(name)) }

// RenderedBy returns the Operators that the chart of the named one has rendered.
func (s *Store) RenderedBy(name string) []*v1.Operator { return s.cache.Find(renderedKey(name)) }

// OfRelease returns the Operators that ask for the release.
func (s *Store) OfRelease(namespace, name string) []*v1.Operator {
	return s.cache.Find(releaseKey(namespace, name))
}

// Using returns the Operators whose spec or status names the object.
func (s *Store) Using(ref manifest.Ref) []*v1.Operator { return s.cache.Find(ref.String()) }

// Operating returns the Operators whose status.operatedKinds has the CRD's name.
func (s *Store) Operating(crd string) []*v1.Operator { return s.cache.Find(operatedKey(crd)) }

// OfKind returns the Operators whose chart contains the CRD, that operate its kind, or that expect to. One may be returned more than once.
func (s *Store) OfKind(name string) []*v1.Operator {
	return slices.Concat(s.Using(crd.Ref(name)), s.Operating(name), s.cache.Find(expectedKey(name)))
}
