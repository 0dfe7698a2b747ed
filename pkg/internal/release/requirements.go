package release

import (
	"cmp"
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/cluster"
	"github.com/operatormanager/operator-manager/pkg/internal/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/readiness"
)

// requirement is an entry of spec.readyWhen, compiled, with the watch of its object once the kind is served.
type requirement struct {
	expression readiness.Expression
	subject    *cluster.Subject
}

// CompileRequirements makes the watches follow spec.readyWhen, and refuses an expression that can never hold.
func (r *Release) CompileRequirements() error {
	known := r.requirements
	r.requirements = map[v1.Requirement]*requirement{}
	defer func() {
		for entry, old := range known {
			if r.requirements[entry] == nil {
				old.stop()
			}
		}
	}()
	for i, entry := range r.operator.Spec.ReadyWhen {
		if r.requirements[entry] = known[entry]; known[entry] != nil {
			continue
		}
		expression, err := readiness.Compile(entry.Expression)
		if err != nil {
			delete(r.requirements, entry)
			return cause.New(v1.ReasonInvalidValues, "spec.readyWhen[%d].expression is not valid CEL: %v. Correct it.", i, err)
		}
		r.requirements[entry] = &requirement{expression: expression}
	}
	return nil
}

func (q *requirement) stop() {
	if q.subject != nil {
		q.subject.Stop()
		q.subject = nil
	}
}

// unmet gives the entries of spec.readyWhen that do not hold.
func (r *Release) unmet(ctx context.Context) (shortfalls, error) {
	if err := r.CompileRequirements(); err != nil {
		return nil, err
	}
	var lacking shortfalls
	for _, entry := range r.operator.Spec.ReadyWhen {
		q, kind := r.requirements[entry], schema.FromAPIVersionAndKind(entry.APIVersion, entry.Kind)
		ref := manifest.NewRef(kind.GroupKind(), cmp.Or(entry.Namespace, r.operator.Spec.Namespace), entry.Name)
		resource, served := r.Cluster.APIs.Catalog().Exact(kind)
		if !served {
			q.stop()
			lacking = append(lacking, shortfall{ref, "the cluster does not serve " + entry.APIVersion + " " + entry.Kind})
			continue
		}
		if !resource.Namespaced {
			ref.Namespace = ""
		}
		if q.subject == nil {
			q.subject = r.Cluster.Released.Follow(resource, ref, r.operator.Name)
		}
		object, err := q.subject.Get(ctx)
		if err != nil {
			return nil, cause.Poll("the API server to let the manager watch %s, which spec.readyWhen names.", ref)
		}
		if object == nil {
			lacking = append(lacking, shortfall{ref, "it does not exist"})
		} else if err := q.expression.Check(object); err != nil {
			lacking = append(lacking, shortfall{ref, fmt.Sprintf("readyWhen %s: %v", entry.Expression, err)})
		}
	}
	return lacking, nil
}

// awaitRequirements waits for spec.readyWhen. A rollback does not: the old revision may never have met it.
func (a *attempt) awaitRequirements(ctx context.Context) error {
	if a.progress.Action == v1.ActionRollback {
		return nil
	}
	lacking, err := a.unmet(ctx)
	if err != nil || len(lacking) == 0 {
		return err
	}
	return cause.Await("%v.", lacking)
}

// Forget ends the release's watches, when its Operator has gone.
func (r *Release) Forget() {
	r.Close()
	for _, q := range r.requirements {
		q.stop()
	}
}
