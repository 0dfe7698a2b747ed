package dependency

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
)

// graphOf parses edges such as "a>b" (a depends on b) and "a:b" (a renders b). An upper-case name is being deleted.
func graphOf(edges string) Graph {
	nodes := map[string]Node{}
	for edge := range strings.FieldsSeq(edges) {
		if from, to, depends := strings.Cut(edge, ">"); depends {
			link(nodes, from, to)
			continue
		}
		from, to, _ := strings.Cut(edge, ":")
		parent, rendered := nodes[from], nodes[to]
		parent.Rendered, rendered.Parent = append(parent.Rendered, to), from
		nodes[from], nodes[to] = parent, rendered
	}
	for name, node := range nodes {
		node.Deleting = name == strings.ToUpper(name)
		nodes[name] = node
	}
	return over(nodes)
}

func link(nodes map[string]Node, from, to string) {
	dependent := nodes[from]
	dependent.DependsOn = append(dependent.DependsOn, to)
	nodes[from] = dependent
	dependency := nodes[to]
	dependency.Dependents = append(dependency.Dependents, from)
	nodes[to] = dependency
}

func over(nodes map[string]Node) Graph {
	return func(name string) (Node, bool) {
		node, exists := nodes[name]
		return node, exists
	}
}

func TestCycle(t *testing.T) {
	assert.Equal(t, []string{"a", "b", "c", "a"}, graphOf("a>x a>b b>c c>a").Cycle("a"))
	assert.Nil(t, graphOf("a>b b>c c>b").Cycle("a"), "it only depends on a cycle")
	assert.Nil(t, graphOf("a>b a>c b>d c>d").Cycle("a"))
}

func TestUnmet(t *testing.T) {
	graph := over(map[string]Node{
		"a":     {DependsOn: []string{"ready", "degraded", "edited", "deleting", "absent"}},
		"ready": {State: v1.StateReady}, "degraded": {State: v1.StateDegraded}, "edited": {}, "deleting": {State: v1.StateReady, Deleting: true},
	})
	assert.Equal(t, "[degraded (is not ready) edited (is not ready) deleting (is being deleted) absent (does not exist)]", fmt.Sprint(graph.Unmet("a", false)))
	assert.Len(t, graph.Unmet("a", true), 3)
}

func TestDeletionOrder(t *testing.T) {
	for edges, want := range map[string]string{
		"b>A":             "{[b] [] [] [] [] [] []}",
		"c>B B>A":         "{[c] [] [B] [] [B] [B] []}",
		"A>B C>B":         "{[] [] [] [] [] [B C] []}",
		"A>b C>b":         "{[] [] [] [] [] [] []}",
		"A>b b>A":         "{[] [] [] [] [] [] []}",
		"A>B B>A C>A d>b": "{[] [] [C] [] [C] [B C] []}",
		"A:B B:c c>A":     "{[] [c] [B] [] [] [B] [B]}",
		"A:b b>A c>b":     "{[c] [b] [] [] [] [] []}",
		"B:c c>A d>B":     "{[d] [c] [B] [] [] [B] []}",
		"B:A B>C C>A":     "{[] [] [] [] [] [B C] []}",
		"B:C B>A":         "{[] [] [B] [C] [B] [B C] []}",
		"B:A B>A":         "{[] [] [] [] [] [B] []}",
	} {
		assert.Equal(t, want, fmt.Sprint(graphOf(edges).DeletionOrder("A")), edges)
	}
}

// TestDeletionAlwaysEndsInOrder deletes random graphs, cycles included, in random order.
func TestDeletionAlwaysEndsInOrder(t *testing.T) {
	for seed := range uint64(300) {
		random, nodes := rand.New(rand.NewPCG(seed, 0)), map[string]Node{}
		for range random.IntN(16) {
			if from, to := random.IntN(9), random.IntN(9); from != to {
				link(nodes, strconv.Itoa(from), strconv.Itoa(to))
			}
		}
		graph, names := over(nodes), slices.Sorted(maps.Keys(nodes))
		for range len(names) + 1 {
			for _, i := range random.Perm(len(names)) {
				name := names[i]
				node, exists := nodes[name]
				if !exists {
					continue
				}
				node.Deleting = true
				nodes[name] = node
				if order := graph.DeletionOrder(name); len(order.Remaining)+len(order.First) > 0 {
					continue
				}
				for _, dependent := range node.Dependents {
					_, stillThere := nodes[dependent]
					require.True(t, !stillThere || graph.Cycle(dependent) != nil, "seed %d: %s went before %s", seed, name, dependent)
				}
				delete(nodes, name)
				for other, node := range nodes {
					node.Dependents = slices.DeleteFunc(slices.Clone(node.Dependents), func(dependent string) bool { return dependent == name })
					nodes[other] = node
				}
			}
		}
		require.Empty(t, nodes, "seed %d", seed)
	}
}
