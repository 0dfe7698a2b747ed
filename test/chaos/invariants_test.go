package chaos

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/operatormanager/operator-manager/test/ledger"
)

// The invariants, as a failure names them.
var (
	errEndState = errors.New("the end state differs from that of a run without faults")
	errLost     = errors.New("something is lost that the policy keeps")
	errOrder    = errors.New("the operator went before its instances")
	errLeftOver = errors.New("something is left over")
	errAttempts = errors.New("attempts exceeded their bound")
	errPromise  = errors.New("a feature has broken its promise")
)

// referee judges every change of a run, so that a breach counts even if it is put right a moment later.
type referee struct {
	scenario *scenario

	mu sync.Mutex
	// kept is what must not be deleted at present.
	kept sets.Set[string]
	// rounds counts what lets the manager start counting attempts anew, and begun the attempts since the scenario was prepared.
	rounds, begun int
	// made counts the creations of each object.
	made     map[string]int
	breaches []error
	// last has each object as it was before the change that is being judged.
	last     objects
	promises []promise
	// inherited is what the newest upgrade found already there, of all that the scenario undoes.
	inherited []string
}

func newReferee(s *scenario) *referee {
	return &referee{scenario: s, kept: sets.New[string](), rounds: 1, made: map[string]int{}, last: objects{}}
}

// start ends the preparation.
func (f *referee) start() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.begun = 0
	f.kept.Insert(f.scenario.keeps...)
}

// expect holds the manager to the promises from now on.
func (f *referee) expect(promises ...promise) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.promises = append(f.promises, promises...)
}

// keep says whether an object must stay from now on.
func (f *referee) keep(name string, stays bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if stays {
		f.kept.Insert(name)
	} else {
		f.kept.Delete(name)
	}
}

// allowRound is called before an edit that resets the count of attempts.
func (f *referee) allowRound() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.rounds++
}

func (f *referee) observe(c ledger.Change, all ledger.Objects) {
	f.mu.Lock()
	defer f.mu.Unlock()
	breach := func(invariant error, format string, args ...any) {
		f.breaches = append(f.breaches, fmt.Errorf("%w: %s", invariant, fmt.Sprintf(format, args...)))
	}
	if c.Created {
		delete(f.last, c.Name)
	}
	for _, promised := range f.promises {
		if err := promised(transition{Change: c, before: f.last[c.Name], all: all}); err != nil {
			breach(errPromise, "%v", err)
		}
	}
	f.last[c.Name] = c.Object
	if c.Created && len(objects{c.Name: c.Object}.ours()) > 0 && !objects(all).isRestoredMarker(c.Name) {
		f.made[c.Name]++
	}
	if c.Ends() && f.kept.Has(c.Name) {
		breach(errLost, "%s was deleted", c.Name)
	}
	if c.Ends() && c.Name == operatorDeployment {
		for name := range all {
			if strings.HasPrefix(name, "Widget ") && !slices.Contains(f.scenario.keeps, name) {
				breach(errOrder, "%s was deleted while %s existed", c.Name, name)
			}
		}
	}
	if c.Created && isRecord(c.Object) && c.Object.GetLabels()["status"] != "pending-rollback" {
		f.inherited = slices.DeleteFunc(slices.Clone(f.scenario.undone), func(name string) bool { return all[name] == nil })
		if f.begun++; f.begun > f.rounds*f.scenario.maxAttempts {
			breach(errAttempts, "%s is attempt %d, in %d rounds of %d", c.Name, f.begun, f.rounds, f.scenario.maxAttempts)
		}
	}
	if c.Object.GetKind() == "Operator" {
		if attempts := int(asOperator(c.Object).Status.Attempts); attempts > f.scenario.maxAttempts {
			breach(errAttempts, "%s counts %d of %d", c.Name, attempts, f.scenario.maxAttempts)
		}
	}
}

func (f *referee) verdict() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return errors.Join(f.breaches...)
}

// excuse takes out what an attempt that was stopped has left. A rollback deletes only what the failed revision itself created.
func (f *referee) excuse(all objects) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, name := range f.inherited {
		delete(all, name)
	}
}

func (f *referee) state(all objects, id string) endState {
	f.mu.Lock()
	defer f.mu.Unlock()
	return stateOf(all, id, f.made)
}

// checkRemains fails unless the objects are those that the scenario leaves, with records that are all at rest.
func (s *scenario) checkRemains(all objects) error {
	present, deployed := sets.New[string](), 0
	for name, object := range all.ours() {
		switch status := object.GetLabels()["status"]; {
		case object.GetDeletionTimestamp() != nil:
			return fmt.Errorf("%w: %s is held by %v", errLeftOver, name, object.GetFinalizers())
		case !isRecord(object):
			present.Insert(name)
		case !slices.Contains(s.leaves, operatorDeployment) || !slices.Contains([]string{"deployed", "superseded", "failed"}, status):
			return fmt.Errorf("%w: %s is %s", errLeftOver, name, status)
		case status == "deployed":
			deployed++
		}
	}
	wanted := sets.New(s.leaves...)
	switch extra, missing := present.Difference(wanted), wanted.Difference(present); {
	case extra.Len() > 0:
		return fmt.Errorf("%w: %q", errLeftOver, sets.List(extra))
	case deployed > 1:
		return fmt.Errorf("%w: %d records are deployed", errLeftOver, deployed)
	case missing.Len() > 0:
		return fmt.Errorf("%w: it lacks %q", errEndState, sets.List(missing))
	default:
		return nil
	}
}
