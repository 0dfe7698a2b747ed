package release

import (
	"context"
	"fmt"
	"slices"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/cluster"
	"github.com/operatormanager/operator-manager/pkg/internal/crd"
	"github.com/operatormanager/operator-manager/pkg/internal/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/ownership"
)

// eventCRDDiffers is the reason of the warning about a CRD in use that is not as the chart has it.
const eventCRDDiffers = "CRDDiffers"

func crdRef(name string) manifest.Ref { return manifest.NewRef(manifest.CRD, "", name) }

// planCRDs decides what to do with each of the draft's CRDs.
func (r *Release) planCRDs(ctx context.Context, d *draft) error {
	var mu sync.Mutex
	d.crdActions = map[string]crd.Action{}
	return inParallel(d.crds, func(definition crd.Definition) error {
		action, _, err := r.decideCRD(ctx, definition.Name, d.revision.Chart())
		mu.Lock()
		defer mu.Unlock()
		d.crdActions[definition.Name] = action
		return err
	})
}

func (r *Release) decideCRD(ctx context.Context, name string, chart v1.ChartInfo) (crd.Action, *metav1.PartialObjectMetadata, error) {
	live, err := r.client.Get(ctx, crdRef(name))
	switch {
	case err != nil:
		return 0, nil, cluster.Explain(err, v1.ReasonApplyFailed, "read", crdRef(name))
	case live == nil:
		return crd.Create, nil, nil
	case live.DeletionTimestamp != nil:
		return 0, nil, cause.Poll("%s, which is being deleted, to go. Its instances may be stuck on their finalizers.", crdRef(name))
	}
	r.Cluster.APIs.CRDs.Remember(live)
	return crd.Decide(live, r.holds(live) || r.mayAdopt(live) || r.abandoned(live), chart), live, nil
}

// abandoned says whether the CRD's writer has moved on to a chart without it, as when CRDs move to a chart of their own.
func (r *Release) abandoned(live metav1.Object) bool {
	writer, found := r.Cluster.Operators.Get("", ownership.HolderOf(live).Operator)
	return found && writer.Status.Status == v1.StateReady && !slices.Contains(writer.Status.CustomResourceDefinitions, live.GetName())
}

// writeCRDs creates and upgrades those of the CRDs that the Operator writes, and warns of others that differ.
func (r *Release) writeCRDs(ctx context.Context, d *draft, definitions []crd.Definition) error {
	var (
		mu        sync.Mutex
		differing []string
	)
	err := inParallel(definitions, func(definition crd.Definition) error {
		writer, err := r.writeCRD(ctx, definition, d.revision.Chart(), d.transitions[definition.Name])
		if err != nil || writer == "" {
			return err
		}
		live, err := r.client.GetCRD(ctx, definition.Name)
		if live != nil && definition.Differs(live) {
			mu.Lock()
			defer mu.Unlock()
			differing = append(differing, fmt.Sprintf("%s (written by %s)", definition.Name, writer))
		}
		return err
	})
	slices.Sort(differing)
	for names := range slices.Chunk(differing, 3) {
		r.warn(eventCRDDiffers, "These CRDs are used as they are, and differ from the chart's: %s.", cause.List(names))
	}
	return err
}

// writeCRD writes a CRD, or says who does.
func (r *Release) writeCRD(ctx context.Context, definition crd.Definition, chart v1.ChartInfo, transition crd.Transition) (otherWriter string, err error) {
	r.crdLocks.LockKey(definition.Name)
	defer func() { _ = r.crdLocks.UnlockKey(definition.Name) }()

	action, live, err := r.decideCRD(ctx, definition.Name, chart)
	switch {
	case err != nil:
		return "", err
	case action == crd.LeaveNewer:
		return "a newer version of the chart", nil
	case action == crd.Share:
		return ownership.HolderOf(live).String(), nil
	}
	object, err := definition.Object(r.owner(), chart)
	if err != nil {
		return "", err
	}
	if err := transition.Shape(object); err != nil {
		return "", err
	}
	written, err := r.apply(ctx, object, live)
	if err != nil {
		return "", err
	}
	r.Cluster.APIs.CRDs.Remember(written)
	return "", nil
}

// MissesCRD says whether one of the revision's CRDs has gone from the cluster.
func (r *Release) MissesCRD(summary *Summary) bool {
	return slices.ContainsFunc(summary.Note.CRDs, func(use crd.Use) bool {
		_, found := r.Cluster.APIs.CRDs.Get("", use.Name)
		return !found
	})
}

// unestablished gives the first of the CRDs whose kind cannot be used, or nothing.
func (r *Release) unestablished(uses []crd.Use) string {
	for _, use := range uses {
		live, found := r.Cluster.APIs.CRDs.Get("", use.Name)
		if _, served := r.Cluster.APIs.Catalog().OfCRD(use.Name); !found || live.Terminating || (!served && !use.Unserved) {
			return use.Name
		}
	}
	return ""
}

// crdTrouble says why a CRD is not established.
func (r *Release) crdTrouble(ctx context.Context, name string) string {
	live, _ := r.Cluster.GetCRD(ctx, name)
	if live == nil {
		return ""
	}
	if live.DeletionTimestamp != nil {
		return "it is being deleted"
	}
	for _, condition := range live.Status.Conditions {
		if condition.Type == apiextensionsv1.NamesAccepted && condition.Status == apiextensionsv1.ConditionFalse {
			return condition.Message
		}
	}
	return ""
}
