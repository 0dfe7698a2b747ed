package histories

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/operatormanager/operator-manager/hack/tools"
	h "github.com/operatormanager/operator-manager/test/harness"
)

// preview is what the plugin said before a step.
type preview struct {
	destroyed, left sets.Set[ref]
	// exact says that it is one answer about the whole step, so that all it names must come true.
	exact bool
	// follows says that it covers the upgrades of other Operators that the step brings about.
	follows bool
	// saw holds the objects that it could know of, if it is from before an earlier step.
	saw sets.Set[types.UID]
}

func (p preview) String() string {
	names := describe(p.destroyed.UnsortedList())
	slices.Sort(names)
	return cmp.Or(strings.Join(names, ", "), "nothing")
}

func (p preview) and(other preview) preview {
	return preview{destroyed: p.destroyed.Union(other.destroyed), left: p.left.Union(other.left)}
}

type entry struct{ Kind, Namespace, Name string }

// answer is a deletion or a plan, as the plugin prints it.
type answer struct {
	DataDestroyed, LeftWithoutOperator []entry
	Refusals                           []struct{ Reason string }
	// These are all that a plugin from before dataDestroyed has: Removed in a plan, and the others in a deletion.
	CRDs                              []string
	Instances, Data, Objects, Removed []entry
}

func (r *run) previewOf(answers []answer) preview {
	p := preview{destroyed: sets.New[ref](), left: sets.New[ref](), exact: r.rig.listsData, follows: r.rig.listsData}
	insert := func(set sets.Set[ref], entries []entry) {
		for _, e := range entries {
			set.Insert(ref{e.Kind, strings.ReplaceAll(e.Namespace, r.ID, "$ID"), strings.ReplaceAll(e.Name, r.ID, "$ID")})
		}
	}
	for _, a := range answers {
		insert(p.left, a.LeftWithoutOperator)
		if r.rig.listsData {
			insert(p.destroyed, a.DataDestroyed)
		} else {
			insert(p.destroyed, slices.Concat(a.Instances, a.Data, a.Objects, a.Removed))
			for _, name := range a.CRDs {
				insert(p.destroyed, []entry{{Kind: kindCRD, Name: name}})
			}
		}
	}
	return p
}

func (r *run) previewPlan(manifest string, flags ...string) (preview, error) {
	plans, err := askPlugin[[]answer](r, manifest, slices.Concat([]string{"plan", "--filename=-"}, flags)...)
	return r.previewOf(plans), err
}

// previewPending reads the plan that awaits approval. Its entries are like "Db one/main", and may end in a reason.
func (r *run) previewPending(o operator) preview {
	field := "dataDestroyed"
	if !r.rig.listsData {
		field = "removed"
	}
	p := preview{destroyed: sets.New[ref]()}
	entries, _, _ := unstructured.NestedStringSlice(o.Object, "status", "pendingPlan", field)
	for _, live := range r.snapshot() {
		if slices.ContainsFunc(entries, func(e string) bool { return strings.HasPrefix(o.withID(e)+" ", live.String()+" ") }) {
			p.destroyed.Insert(live.ref)
		}
	}
	return p
}

// again gives the preview for a later step, as a person has it who does not look a second time.
func (p preview) again() (preview, error) { return p, nil }

// previewDeletions previews the deletion of the Operators, together with those that are under way.
func (r *run) previewDeletions(operators ...ref) (preview, error) {
	var names []string
	for _, o := range r.snapshot().operators() {
		if slices.Contains(operators, o.ref) || (o.ending() && !r.memory.orphaned.Has(o.GetUID())) {
			names = append(names, o.name)
		}
	}
	if len(names) > 1 && r.rig.listsData {
		together, err := r.previewPlan("", "--prune", selectorOf(names))
		// The manager may see the deletions one by one, and then leave more.
		together.exact = false
		return together, err
	}
	var all preview
	for _, name := range names {
		one, err := r.previewAlone(ref{kind: kindOperator, name: name})
		if err != nil || len(names) == 1 {
			return one, err
		}
		all = all.and(one)
	}
	return all, nil
}

// previewAlone previews one deletion, and leaves it to the plugin to think of those that are under way.
func (r *run) previewAlone(operator ref) (preview, error) {
	deletion, err := askPlugin[answer](r, "", "delete", operator.name, "--dry-run")
	return r.previewOf([]answer{deletion}), err
}

func selectorOf(names []string) string {
	return fmt.Sprintf("--selector=%s in (%s)", nameLabel, strings.Join(names, ","))
}

// askPlugin tries again, as a person would, if a CRD of another history goes while the plugin reads it.
func askPlugin[T any](r *run, input string, args ...string) (decoded T, err error) {
	for range 3 {
		var output []byte
		if output, err = r.rig.plugin(r.Expand(input), strings.Split(r.Expand(strings.Join(args, "\n"))+"\n--output=json", "\n")...); len(output) > 0 {
			return decoded, json.Unmarshal(output, &decoded)
		}
	}
	return decoded, &breach{rulePreviews, fmt.Sprintf("%q gives none: %s", args, strings.ReplaceAll(fmt.Sprint(err), r.ID, "$ID"))}
}

// plugin gives the standard output, also with an error: a plan that has changes exits with 1.
func (g *rig) plugin(input string, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	command := exec.CommandContext(g.t.Context(), g.pluginPath, args...)
	command.Env = []string{"KUBECONFIG=" + g.env.Cluster.Kubeconfig, "HOME=" + g.dir, "PATH=" + os.Getenv("PATH"), tools.RaceSettings(), h.RareCollections}
	command.Stdin, command.Stderr = strings.NewReader(input), &stderr
	output, err := command.Output()
	if err != nil {
		err = fmt.Errorf("%w: %s", err, &stderr)
	}
	return output, err
}
