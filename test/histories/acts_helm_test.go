package histories

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/operatormanager/operator-manager/hack/tools"
)

// helmUpgrade edits a draft, and installs or upgrades its chart with Helm.
type helmUpgrade struct{ edit }

func (u helmUpgrade) String() string {
	return fmt.Sprintf("helm upgrade --install %s%s", u.operator, u.edit)
}

func (u helmUpgrade) simpler() (acts []act) {
	for _, simple := range u.edit.simpler() {
		acts = append(acts, helmUpgrade{simple})
	}
	return acts
}

func (u helmUpgrade) play(r *run) error {
	d := u.of(r)
	// No preview could name what Helm does to a nested Operator.
	if slices.ContainsFunc(d.parts, func(p part) bool { return p.nested != nil }) {
		return errPointless
	}
	published := r.publish(d)
	archive, err := r.save(published)
	if err != nil {
		return err
	}
	r.drafts[u.operator] = d
	r.memory.give(d.release, published)
	return r.helmByHand(u.operator, sparedByStamp, "upgrade", archive, "--install", "--create-namespace", "--disable-openapi-validation")
}

func (r *run) save(c *chart) (string, error) {
	archive := filepath.Join(r.rig.dir, r.ID+".tgz")
	return archive, os.WriteFile(archive, c.archive, 0o600)
}

// helmInstall installs a release that no Operator ever holds. It takes its one object over, if that is there.
type helmInstall struct {
	target identity
	part   part
}

func (i helmInstall) String() string {
	return fmt.Sprintf("helm install --take-ownership %s\n  + %s", i.target, i.part)
}

func (i helmInstall) play(r *run) error {
	// An Operator that is still deploying a chart with the object would race with Helm.
	if slices.ContainsFunc(r.snapshot().operators(), func(o operator) bool {
		return r.memory.rendered(o.release, i.part.ref) && !o.isReady()
	}) {
		return errPointless
	}
	archive, err := r.save(r.publish(draft{identity: i.target, parts: []part{i.part}}))
	if err != nil {
		return err
	}
	r.memory.unmanaged.Insert(i.target.release)
	err = r.step(step{do: func() error {
		r.helm(i.target, "install", archive, "--take-ownership", "--create-namespace", "--disable-openapi-validation")
		return nil
	}})
	now := r.snapshot()
	installed := slices.ContainsFunc(now.records(i.target.release), func(record *object) bool { return record.recordStatus() == "deployed" })
	if live := now.find(i.part.ref); err == nil && installed && live != nil && live.helmRelease() != i.target.release {
		return &breach{ruleTaken, i.part.ref.String() + " was taken back"}
	}
	return err
}

// helmRollback goes back one revision, as the docs advise in an emergency.
type helmRollback struct{ operator identity }

func (b helmRollback) String() string { return "helm rollback " + b.operator.releaseName }

func (b helmRollback) play(r *run) error {
	if len(r.snapshot().records(b.operator.release)) < 2 {
		return errPointless
	}
	return r.helmByHand(b.operator, sparedByStamp, "rollback")
}

// helmUninstall takes a release away from under its Operator.
type helmUninstall struct{ operator identity }

func (u helmUninstall) String() string { return "helm uninstall " + u.operator.releaseName }

func (u helmUninstall) play(r *run) error {
	if len(r.snapshot().records(u.operator.release)) == 0 {
		return errPointless
	}
	// An uninstall heeds no live annotation, so only what is in no manifest is safe.
	return r.helmByHand(u.operator, func(o *object) bool { return o.kind == kindCRD }, "uninstall")
}

// corruptRecord makes a superseded record of a release unreadable.
type corruptRecord struct{ operator identity }

func (c corruptRecord) String() string {
	return "an old Helm record of " + c.operator.releaseName + " gets corrupt"
}

func (c corruptRecord) play(r *run) error {
	records := r.snapshot().records(c.operator.release)
	old := records.first(func(o *object) bool { return o.recordStatus() == "superseded" })
	if old == nil || records.first(func(o *object) bool { return o.recordStatus() == "deployed" }) == nil {
		return errPointless
	}
	r.memory.corrupt.Insert(old.GetUID())
	return r.step(step{do: func() error { return r.patch(old.ref, "stringData: {release: garbage}") }})
}

func sparedByStamp(o *object) bool { return o.isStorage() }

// helmByHand suspends the Operator if there is one, runs Helm, and applies the draft again.
// What Helm deletes is the person's doing, except what the manager promises to make it spare.
func (r *run) helmByHand(target identity, spared func(*object) bool, command string, args ...string) error {
	// Helm writes a reference to a lost owner as the chart has it, and the garbage collector then takes the object.
	if slices.ContainsFunc(r.memory.given[target.release], func(c *chart) bool { return slices.ContainsFunc(c.parts, func(p part) bool { return p.lostOwner }) }) {
		return errPointless
	}
	now := r.snapshot()
	for _, o := range now.operators() {
		if parent := now.holder(o.object); (o.release == target.release && (o.ref != target.ref() || o.ending())) || (parent != nil && parent.release == target.release) {
			return errPointless
		}
	}
	managed := now.find(target.ref()) != nil
	if managed {
		if err := r.step(step{do: func() error { return r.patch(target.ref(), "spec: {suspend: true}") }}); err != nil {
			return err
		}
	}
	err := r.step(step{
		byHand: func(o *object) bool {
			return r.memory.scales(target.release, o.ref) || (r.memory.rendered(target.release, o.ref) && (!spared(o) || !r.memory.stamped.Has(o.GetUID())))
		},
		helm: true,
		do: func() error {
			r.memory.tampered.Insert(target.release)
			r.helm(target, command, args...)
			return nil
		},
	})
	if err != nil || !managed {
		return err
	}
	return r.deploy(edit{operator: target, settings: []setting{{"suspend", "false"}}}.of(r))
}

// helm leaves hooks out, since their delete policies are Helm's own.
func (r *run) helm(target identity, command string, args ...string) {
	args = slices.Concat([]string{command, r.Expand(target.releaseName)}, args, []string{"--namespace", r.Expand(target.namespace), "--no-hooks"})
	if _, err := r.Cluster.Run(r.T.Context(), tools.Helm3, args...); err != nil {
		// A person's Helm fails too, for a conflict or a missing kind, and the history goes on from there.
		_, reason, _ := strings.Cut(err.Error(), "Error: ")
		r.note("Helm fails: %.200s", strings.Join(strings.Fields(reason), " "))
	}
}
