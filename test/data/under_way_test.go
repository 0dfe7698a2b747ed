package data

import (
	"testing"

	"github.com/stretchr/testify/assert"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

// In these tests one deletion is still under way when the next is previewed.

var (
	slowFarewell = h.Job("farewell", h.Waiting, h.Hook("pre-delete", 0, ""))
	ownNamespace = h.Object("v1", "Namespace", "name: $ID")
)

func beginSlowDeletion(c *h.Case, operator *h.Operator) {
	c.Delete(operator.Ref())
	c.AwaitObject("Job $ID/farewell")
}

func TestPreviewKnowsThatASharerIsAboutToGoWithItsParent(t *testing.T) {
	c := env.Parallel(t)
	chart := h.Templates(db.CRD(""))
	sharer := c.Create("$ID-sharer", c.Serve(chart), "namespace: $ID-sharer")
	sharer.AwaitReady()
	parent := c.Install(renders(c, "$ID-child", chart).With(slowFarewell))
	c.Operator("$ID-child").AwaitReady()
	c.Apply(db.Instance("users", "", inID))
	beginSlowDeletion(c, parent)
	assertDestroys(c, sharer, db.CRDRef(), "Db $ID/users")
}

func TestNamespaceStaysForAReleaseThatGoesDuringTheDeletion(t *testing.T) {
	t.Parallel()
	for name, moveIn := range map[string]func(*h.Case) (moveOut func()){
		"an Operator's": func(c *h.Case) func() {
			guest := c.Create("$ID-guest", c.Serve(h.Templates(settings)))
			guest.AwaitReady()
			return func() { guest.Delete() }
		},
		"Helm's": func(c *h.Case) func() {
			c.Helm("install guest -n $ID", c.Serve(h.Templates(settings)))
			return func() { c.Helm("uninstall guest -n $ID") }
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := env.Parallel(t)
			operator := c.Install(h.Templates(ownNamespace, slowFarewell), "adopt: true")
			moveOut := moveIn(c)
			assertDestroys(c, operator)
			beginSlowDeletion(c, operator)
			moveOut()
			c.SetPods("farewell", h.Healthy)
			c.AwaitGone(operator.Ref())
			assert.Nil(t, c.Get("Namespace $ID").GetDeletionTimestamp())
		})
	}
}

func TestPreviewKnowsOfADeletionUnderWayInItsNamespace(t *testing.T) {
	t.Parallel()
	t.Run("that is all that keeps the Namespace", func(t *testing.T) {
		c := env.Parallel(t)
		landlord := c.Create("$ID-landlord", c.Serve(h.Templates(ownNamespace)), "namespace: $ID-landlord")
		landlord.AwaitReady()
		beginSlowDeletion(c, c.Install(h.Templates(slowFarewell)))
		assertDestroys(c, landlord, "Namespace $ID")
	})
	t.Run("that has the other owner of a claim", func(t *testing.T) {
		c := env.Parallel(t)
		c.Apply(db.CRD(""))
		first := c.Install(h.Templates(db.Instance("first", ""), slowFarewell))
		second := c.Create("$ID-second", c.Serve(h.Templates(db.Instance("second", ""))))
		second.AwaitReady()
		c.Apply(h.Claim("data", inID, ownedBy(c, db.Ref("$ID/first"), db.Ref("$ID/second"))))
		beginSlowDeletion(c, first)
		assertDestroys(c, second, "Db $ID/second", claim("data"))
	})
}

func TestInstancesStayWhenTheirReasonGoesDuringTheDeletion(t *testing.T) {
	t.Parallel()
	for name, protect := range map[string]func(*h.Case) (end func()){
		"another Operator drops the kind": func(c *h.Case) func() {
			sharer := deployed(c, "$ID-sharer", h.Templates(operatesDbs))
			return func() { sharer.Use(h.Templates()).AwaitRevision(2) }
		},
		"the kept instance goes": func(c *h.Case) func() {
			c.Apply(db.Instance("kept", "", inID, keptByUser))
			return func() { c.Delete(db.Ref("$ID/kept")) }
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := env.Parallel(t)
			operator := c.Install(h.Templates(db.CRD(""), slowFarewell))
			c.Apply(db.Instance("users", "", inID))
			end := protect(c)
			assertDestroys(c, operator)
			beginSlowDeletion(c, operator)
			end()
			c.SetPods("farewell", h.Healthy)
			c.AwaitGone(operator.Ref())
			assertSafe(c, db.Ref("$ID/users"))
		})
	}
}

func TestNamespaceStaysForTheInstanceThatARenderedOperatorProtects(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(renders(c, "$ID-child", h.Templates(db.CRD("")), "deletionPolicy: Protect").With(teamNamespace))
	child := c.Operator("$ID-child")
	child.AwaitReady()
	c.Apply(db.Instance("users", "", inTeam))
	assertDestroys(c, operator, "Operator $ID-child")
	c.Delete(operator.Ref())
	child.Await(v1.StateDeleting, v1.ReasonDeletionBlocked)
	c.Delete(db.Ref("$ID-team/users"))
	c.AwaitGone(operator.Ref())
	assert.Nil(t, c.Get("Namespace $ID-team").GetDeletionTimestamp())
}

func TestPreviewNamesWhatAWaitingParentDestroysOnceItsChildHasGone(t *testing.T) {
	c := env.Parallel(t)
	chart := h.Templates(db.CRD(""))
	parent := c.Install(renders(c, "$ID-child", chart, "deletionPolicy: Protect").With(h.Claim("data")))
	child := c.Operator("$ID-child")
	child.AwaitReady()
	holder := deployed(c, "$ID-holder", h.Templates(db.Instance("own", "")))
	c.Delete(parent.Ref())
	child.Await(v1.StateDeleting, v1.ReasonDeletionBlocked)

	assert.Contains(t, destroyedByFiles(c, "", h.OperatorYAML("$ID-child", c.Serve(chart), "deletionPolicy: Orphan")), claim("data"), "another policy")
	assert.Contains(t, destroyedByFiles(c, "", h.OperatorYAML("$ID-holder", c.Serve(h.Templates()))), claim("data"), "an upgrade")
	destroyed, _ := previewDeletion(c, holder)
	assert.Contains(t, destroyed, claim("data"), "a deletion")
}

func TestPreviewsNameWhatADeletionDestroysThatTheyUnblock(t *testing.T) {
	t.Parallel()
	storage := func(c *h.Case) *h.Operator { return deployed(c, "$ID-storage", h.Templates(h.Claim("data"))) }
	t.Run("by going back", func(t *testing.T) {
		c := env.Parallel(t)
		blocked, bundle := storage(c), c.Install(renders(c, "$ID-child", h.Templates(settings)))
		bundle.Use(renders(c, "$ID-child", h.Templates(settings), "dependsOn: [$ID-storage]")).AwaitRevision(2)
		c.Delete(blocked.Ref())
		blocked.Await(v1.StateDeleting, v1.ReasonDeletionBlocked)
		assert.Contains(t, c.Plugin(0, "rollback $ID 1 --dry-run"), c.Expand(claim("data")+" (with the deletion of Operator $ID-storage)"))
	})
	t.Run("by inheriting a release", func(t *testing.T) {
		c := env.Parallel(t)
		chart := h.Templates(db.CRD(""))
		blocked, holder := storage(c), c.Install(chart, "deletionPolicy: Protect", "dependsOn: [$ID-storage]")
		c.Apply(db.Instance("users", "", inID))
		c.Delete(holder.Ref())
		c.Delete(blocked.Ref())
		holder.Await(v1.StateDeleting, v1.ReasonDeletionBlocked)
		successor := h.OperatorYAML("$ID-next", c.Serve(chart), "name: $ID", "adopt: true")
		assert.Equal(t, []string{claim("data")}, destroyedByFiles(c, "", successor))
		assert.NotContains(t, c.Plugin(1, "plan -f -", successor), v1.ReasonOwnershipConflict)
	})
}
