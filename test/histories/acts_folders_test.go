package histories

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// commit changes a folder of Operators. It has one preview, and then its parts take effect one after the other.
type commit struct {
	// values are ConfigMaps in the folder, which are applied before the edits.
	values []part
	edits  []edit
	// stepwise takes the first edit through a minor version that still has the old objects.
	stepwise bool
	// pruned are the Operators whose files are removed. They are deleted last, unless late is set.
	pruned []ref
	late   bool
}

func (c commit) String() string {
	var applied, deleted []string
	for _, p := range c.values {
		applied = append(applied, "apply "+p.String())
	}
	for i, e := range c.edits {
		if c.stepwise && i == 0 {
			applied = append(applied, inSteps{e}.String())
		} else {
			applied = append(applied, apply{edit: e}.String())
		}
	}
	for _, o := range c.pruned {
		deleted = append(deleted, "delete "+o.String())
	}
	if c.late {
		applied, deleted = deleted, applied
	}
	return "plan a folder with --prune, and then, in turn:\n" + strings.Join(slices.Concat(applied, deleted), "\n")
}

func (c commit) simpler() (acts []act) {
	with := func(change func(*commit)) {
		simple := c
		change(&simple)
		acts = append(acts, simple)
	}
	for _, fewer := range withOneLess(c.edits) {
		with(func(c *commit) { c.edits = fewer })
	}
	for _, fewer := range withOneLess(c.pruned) {
		with(func(c *commit) { c.pruned = fewer })
	}
	for i, e := range c.edits {
		for _, simple := range e.simpler() {
			with(func(c *commit) { c.edits = replaced(c.edits, i, simple) })
		}
	}
	return acts
}

// file is a manifest in the folder. An Operator's has its chart.
type file struct {
	ref
	manifest string
	chart    *chart
}

func (c commit) play(r *run) error {
	now := r.snapshot()
	inFolder := now.where(func(o *object) bool { return o.kind == kindOperator && !o.ending() && now.holder(o) == nil })
	pruned := slices.DeleteFunc(slices.Clone(c.pruned), func(o ref) bool { return inFolder.find(o) == nil })
	c.edits = slices.DeleteFunc(slices.Clone(c.edits), func(e edit) bool {
		live := now.find(e.operator.ref())
		return live != nil && live.ending()
	})
	changed := c.files(r)
	if len(changed)+len(pruned) == 0 {
		return errPointless
	}
	if !r.rig.listsData {
		return r.commitInParts(changed, pruned)
	}
	shown, err := r.previewCommit(inFolder, changed, pruned)
	if err != nil {
		return err
	}
	shown.exact, shown.saw = false, now.uids()
	if c.late {
		if err := r.deleteInTurn(pruned, shown); err != nil {
			return err
		}
		pruned = nil
	}
	for _, f := range changed {
		if err := r.step(step{applied: f.name, preview: shown.again, do: func() error { return r.applyManifest(f.manifest) }}); err != nil {
			return err
		}
		// The preview has rendered the edited chart, and so knows the instances that it adds.
		shown.saw = shown.saw.Union(r.snapshot().where(func(o *object) bool { return o.isInstance() && f.chart.has(o.ref) }).uids())
	}
	return r.deleteInTurn(pruned, shown)
}

// files edits the drafts, and gives the files that change.
func (c commit) files(r *run) (changed []file) {
	for _, p := range c.values {
		if r.find(p.ref) != nil {
			changed = append(changed, file{ref: p.ref, manifest: p.manifest()})
		}
	}
	for i, e := range c.edits {
		if c.stepwise && i == 0 && r.canTakeSteps(e.operator) {
			changed = append(changed, r.publishSteps(e))
			continue
		}
		d := e.of(r)
		r.drafts[e.operator] = d
		changed = append(changed, file{d.ref(), d.operator(r.publish(d).url).manifest(d.label()), r.publish(d)})
	}
	return changed
}

// commitInParts is for a plugin from before --prune, which previews each part on its own.
func (r *run) commitInParts(changed []file, pruned []ref) error {
	for _, f := range changed {
		err := r.step(step{applied: f.name, preview: func() (preview, error) { return r.previewPlan(f.manifest) }, do: func() error { return r.applyManifest(f.manifest) }})
		if err != nil {
			return err
		}
	}
	if len(pruned) == 0 {
		return nil
	}
	return deleteOperators{operators: pruned, propagation: metav1.DeletePropagationBackground}.play(r)
}

func (r *run) deleteInTurn(operators []ref, shown preview) error {
	for _, o := range operators {
		if err := r.step(step{deleted: []ref{o}, preview: shown.again, do: func() error { return r.delete(o, metav1.DeleteOptions{}) }}); err != nil {
			return err
		}
	}
	return nil
}

// previewCommit plans the folder as the commit leaves it. An Operator that it does not touch has its live spec there.
func (r *run) previewCommit(inFolder snapshot, changed []file, pruned []ref) (preview, error) {
	files, names := map[string]string{}, sets.New[string]()
	for _, o := range inFolder {
		if names.Insert(o.name); !slices.Contains(pruned, o.ref) {
			spec, _ := json.Marshal(o.Object["spec"]) // It came from JSON.
			files[o.name] = part{ref: o.ref, body: "spec: " + string(spec)}.manifest(draft{identity: identity{name: o.name}}.label())
		}
	}
	for _, f := range changed {
		files[f.name] = f.manifest
	}
	names.Insert(slices.Collect(maps.Keys(files))...)
	dir, err := os.MkdirTemp(r.rig.dir, "")
	if err != nil {
		return preview{}, err
	}
	// The plugin refuses a folder without any manifest.
	files["README"] = "# Operators\n"
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, r.Expand(name)+".yaml"), []byte(r.Expand(content)), 0o600); err != nil {
			return preview{}, err
		}
	}
	plans, err := askPlugin[[]answer](r, "", "plan", "--filename="+dir, "--prune", selectorOf(sets.List(names)))
	return r.previewOf(plans), err
}
