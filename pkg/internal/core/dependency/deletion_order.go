package dependency

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
)

// DeletionOrder lists the other Operators that an Operator's deletion waits for. All lists are sorted.
type DeletionOrder struct {
	// Remaining are dependents that are not going to be deleted: direct ones, or indirect ones through Operators that are.
	// Nothing of this Operator is deleted while there are any.
	Remaining []string
	// Pending are direct or indirect dependents that are not being deleted yet, but will be by their parent.
	Pending []string
	// Ahead are direct or indirect dependents that are being deleted, and the parents that have to delete the Pending ones.
	Ahead []string
	// RenderedAhead are the Operators that are being deleted with one of those, because it renders them at any depth.
	RenderedAhead []string
	// First are the direct dependents that are being deleted. They are uninstalled before this Operator.
	First []string
	// DeletedTogether are the related Operators that are being deleted at the same time. The instances of all of them are deleted before
	// any of them is uninstalled.
	DeletedTogether []string
	// Rendered are the members of DeletedTogether that this Operator renders, at any depth.
	Rendered []string
}

// DeletionOrder returns what the Operator's deletion waits for. Edges within a cycle are ignored, so that its members can be deleted.
func (g Graph) DeletionOrder(name string) DeletionOrder {
	ahead := reach(name, func(from string) []string {
		switch node, _ := g(from); {
		case g.deleting(from):
			return g.blockingDependents(from)
		case g.pending(from):
			return append(g.blockingDependents(from), node.Parent)
		default:
			return nil
		}
	})
	set := reach(name, func(from string) []string {
		node, _ := g(from)
		return filter(slices.Concat(node.DependsOn, node.Dependents, node.Rendered, []string{node.Parent}), g.willBeDeleted)
	})
	renderedAhead := sets.New[string]()
	for _, dependent := range filter(ahead.Clone().Delete(name).UnsortedList(), g.deleting) {
		renderedAhead = renderedAhead.Union(reach(dependent, g.rendered).Delete(dependent))
	}
	others := func(names sets.Set[string], keep func(string) bool) []string {
		return filter(sets.List(names.Delete(name)), keep)
	}
	return DeletionOrder{
		Remaining:       others(ahead, func(name string) bool { return !g.willBeDeleted(name) }),
		Pending:         others(ahead, g.pending),
		Ahead:           others(ahead, g.deleting),
		First:           filter(g.blockingDependents(name), g.deleting),
		DeletedTogether: others(set, g.deleting),
		Rendered:        others(reach(name, g.rendered), g.deleting),
		RenderedAhead:   others(renderedAhead, g.deleting),
	}
}

func (g Graph) rendered(name string) []string {
	node, _ := g(name)
	return node.Rendered
}

func (g Graph) deleting(name string) bool {
	node, _ := g(name)
	return node.Deleting
}

func (g Graph) pending(name string) bool {
	node, _ := g(name)
	return !node.Deleting && node.Parent != ""
}

func (g Graph) willBeDeleted(name string) bool { return g.deleting(name) || g.pending(name) }

// blockingDependents returns the Operator's dependents, except those that have to outlive it: the ones that it depends on
// itself, and the ones that render it.
func (g Graph) blockingDependents(name string) []string {
	node, _ := g(name)
	if len(node.Dependents) == 0 {
		return nil
	}
	outlasting := reach(name, func(from string) []string {
		node, _ := g(from)
		return append(slices.Clone(node.DependsOn), node.Parent)
	})
	// A dependent that is not going to be deleted still blocks, unless it is in a dependency cycle with this Operator.
	outlasting = sets.New(filter(outlasting.UnsortedList(), g.willBeDeleted)...).Union(reach(name, g.dependsOn))
	return sets.List(sets.New(node.Dependents...).Difference(outlasting))
}
