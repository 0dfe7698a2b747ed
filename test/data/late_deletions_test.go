package data

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

// These tests prune several Operators, of which one inherits a release or is upgraded before its own turn comes.

// assertPruneDestroys asserts that pruning the Operators names exactly the objects, and that deleting them in turn destroys these.
// rest returns once the deletion of the Operator before has had its effects.
func assertPruneDestroys(c *h.Case, operators []*h.Operator, rest func(*h.Operator), want ...string) {
	c.T.Helper()
	for _, operator := range operators {
		c.Kubectl("label op " + operator.Name + " team=$ID")
	}
	var plans []preview
	require.NoError(c.T, json.Unmarshal([]byte(c.Plugin(1, "plan -f - -o json --prune -l team=$ID", h.ConfigMap("other", "", inID))), &plans))
	var named []entry
	for _, p := range plans {
		named = append(named, p.DataDestroyed...)
	}
	assert.ElementsMatch(c.T, want, slices.Compact(names(c, named)))

	for i, operator := range operators {
		if i > 0 {
			rest(operator)
		}
		operator.Delete()
	}
	if slices.Contains(want, db.CRDRef()) {
		c.AwaitGone(db.CRDRef())
		return
	}
	for _, name := range want {
		c.AwaitGone(db.Ref(strings.TrimPrefix(name, "Db ")))
	}
}

func ready(operator *h.Operator) { operator.AwaitReady() }

// successor returns an Operator that waits for the release of the Operator $ID.
func successor(c *h.Case, name string, chart h.Chart, fields ...string) *h.Operator {
	c.T.Helper()
	operator := c.Create(name, c.Serve(chart), append(fields, "name: $ID", "adopt: true")...)
	operator.Await(v1.StateFailed, v1.ReasonOwnershipConflict)
	return operator
}

func TestPruneNamesWhatASuccessorBringsBeforeItIsDeleted(t *testing.T) {
	t.Parallel()
	const usersDb = "Db $ID/users"
	withCRD := h.Templates(db.CRD(""))

	t.Run("a CRD that the holder skips", func(t *testing.T) {
		c := env.Parallel(t)
		holder := c.Install(withCRD)
		holder.Edit("crds: Skip").AwaitRevision(2)
		c.Apply(db.Instance("users", "", inID))
		assertPruneDestroys(c, []*h.Operator{holder, successor(c, "$ID-new", withCRD)}, ready, db.CRDRef(), usersDb)
	})
	t.Run("a user's instance that it adopts", func(t *testing.T) {
		c := env.Parallel(t)
		holder := c.Install(h.Templates(settings))
		c.Apply(db.CRD(""))
		c.Apply(db.Instance("users", "", inID), db.Instance("other", "", inID))
		assertPruneDestroys(c, []*h.Operator{holder, successor(c, "$ID-new", h.Templates(db.Instance("users", "")))}, ready, usersDb)
	})
	t.Run("what its chart no longer keeps", func(t *testing.T) {
		c := env.Parallel(t)
		holder := c.Install(h.Templates(db.CRD("", h.Keep), db.Instance("users", "", h.Keep)))
		next := successor(c, "$ID-new", withCRD.With(db.Instance("users", "")))
		assertPruneDestroys(c, []*h.Operator{holder, next}, ready, db.CRDRef(), usersDb)
	})
	t.Run("what an Operator in its chart adopts", func(t *testing.T) {
		c := env.Parallel(t)
		holder := c.Install(h.Templates(settings))
		c.Apply(db.CRD(""))
		c.Apply(db.Instance("users", "", inID))
		next := successor(c, "$ID-new", renders(c, "$ID-child", withCRD, "adopt: true"))
		assertPruneDestroys(c, []*h.Operator{holder, next}, func(*h.Operator) {
			next.AwaitReady()
			c.Operator("$ID-child").AwaitReady()
		}, db.CRDRef(), usersDb)
	})
	t.Run("what an earlier successor has adopted", func(t *testing.T) {
		c := env.Parallel(t)
		holder := c.Install(h.Templates(settings))
		c.Apply(db.CRD(""))
		c.Apply(db.Instance("users", "", inID))
		first, second := successor(c, "$ID-first", withCRD, "deletionPolicy: KeepResources"), successor(c, "$ID-second", h.Templates(settings))
		assertPruneDestroys(c, []*h.Operator{holder, first, second}, ready, db.CRDRef(), usersDb)
	})
	t.Run("nothing under KeepResources", func(t *testing.T) {
		c := env.Parallel(t)
		holder := c.Install(h.Templates(settings))
		c.Apply(db.CRD(""))
		c.Apply(db.Instance("users", "", inID))
		assertPruneDestroys(c, []*h.Operator{holder, successor(c, "$ID-new", withCRD, "deletionPolicy: KeepResources")}, ready)
		c.Present(db.Ref("$ID/users"))
	})
}

func TestDeletionOfAParentNamesWhatARenderedSuccessorAdopts(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	first := renders(c, "$ID-holder", h.Templates(settings), "name: shared")
	parent := c.Install(first)
	c.Operator("$ID-holder").AwaitReady()
	c.Apply(db.Instance("users", "", inID))
	parent.Use(first.With(h.OperatorYAML("$ID-between", c.Serve(renders(c, "$ID-new", h.Templates(db.CRD("")), "name: shared", "adopt: true"))))).AwaitRevision(2)
	c.Operator("$ID-new").Await(v1.StateFailed, v1.ReasonOwnershipConflict)
	assertDestroys(c, parent, db.CRDRef(), "Db $ID/users", "Operator $ID-holder", "Operator $ID-between", "Operator $ID-new")
}

func TestPruneNamesWhatAnOperatorAdoptsOnceAConflictHasCleared(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	chart := h.Templates(db.Instance("contested", ""))
	holder := c.Install(chart, "deletionPolicy: KeepResources")
	rival := c.Create("$ID-rival", c.Serve(chart), "adopt: true")
	rival.Await(v1.StateFailed, v1.ReasonOwnershipConflict)
	assertPruneDestroys(c, []*h.Operator{holder, rival}, func(*h.Operator) { rival.Retry().AwaitReady() }, "Db $ID/contested")
}

func TestPruneNamesWhatAnOperatorDropsWhenItsValuesGoFirst(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	supplier := c.Install(h.Templates(databaseValues("true")))
	reader := c.Create("$ID-reader", c.Serve(optionalDatabase), "deletionPolicy: KeepResources", "valuesFrom: [{name: values, optional: true, "+inID+"}]")
	reader.AwaitReady()
	assertPruneDestroys(c, []*h.Operator{supplier, reader}, func(*h.Operator) { reader.AwaitRevision(2) }, "Db $ID/optional")
}

func TestPruneNamesWhatGoesOnceASharerHasGone(t *testing.T) {
	t.Parallel()
	withCRD, lost := h.Templates(db.CRD("")), []string{db.CRDRef(), "Db $ID/users"}
	sharer := func(c *h.Case, chart h.Chart, policy string) *h.Operator {
		operator := c.Create("$ID-sharer", c.Serve(chart), "deletionPolicy: "+policy)
		operator.AwaitReady()
		return operator
	}
	for name, prepare := range map[string]func(*h.Case) (first, second *h.Operator){
		"that wrote the CRD": func(c *h.Case) (first, second *h.Operator) {
			return sharer(c, withCRD, "KeepResources"), c.Install(withCRD)
		},
		"that wrote the CRD and dropped it": func(c *h.Case) (first, second *h.Operator) {
			first, second = sharer(c, withCRD, "KeepResources"), c.Install(withCRD)
			first.Use(h.Templates(settings)).AwaitRevision(2)
			return first, second
		},
		"that asks for the same release": func(c *h.Case) (first, second *h.Operator) {
			second = c.Install(withCRD, "adopt: true")
			return successor(c, "$ID-sharer", withCRD, "deletionPolicy: KeepResources"), second
		},
		"that has a kept instance of another kind": func(c *h.Case) (first, second *h.Operator) {
			second = c.Install(withCRD)
			return sharer(c, withCRD.With(backup.CRD(""), backup.Instance("last", "", h.Keep)), "Delete"), second
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := env.Parallel(t)
			first, second := prepare(c)
			c.Apply(db.Instance("users", "", inID))
			assertPruneDestroys(c, []*h.Operator{first, second}, ready, lost...)
		})
	}
}
