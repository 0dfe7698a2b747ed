package lifecycle

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

func TestCRDAndItsInstanceInTemplates(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(h.Templates(h.Widget.Instance("own", "size: large"), h.Widget.CRD("size"), h.Gadget.CRD(""))).Get()
	c.Present(h.Widget.Ref("$ID/own"))
	assert.Len(t, operator.Status.History, 1)
	assert.Equal(t, []string{c.Expand(h.Gadget.Name()), c.Expand(h.Widget.Name())}, operator.Status.CustomResourceDefinitions)
	assert.NotContains(t, c.Helm("get manifest $ID -n $ID"), "CustomResourceDefinition")
}

func TestTwoChartsThatNeedEachOthersKinds(t *testing.T) {
	c := env.Parallel(t)
	first := c.Create("$ID-a", c.Serve(h.Templates(h.Widget.CRD(""), h.Gadget.Instance("a", ""))))
	assert.Zero(t, first.Await(v1.StatePending, v1.ReasonMissingAPI, "Gadget a of $ID.test/v1").Status.Attempts)
	first.HasRecords()
	c.Create("$ID-b", c.Serve(h.Chart{CRDs: []string{h.Gadget.CRD("")}, Templates: []string{h.Widget.Instance("b", "")}})).AwaitRevision(1)
	first.AwaitRevision(1)
}

func TestCRDsAreUpgradedButNeverDowngraded(t *testing.T) {
	c := env.Parallel(t)
	old := h.Chart{CRDs: []string{h.Widget.CRD("size legacy")}, Templates: []string{h.Widget.Instance("own", "size: a, legacy: b")}}
	operator := c.Install(old)
	operator.Use(h.Chart{Version: "2.0.0", CRDs: []string{h.Widget.CRD("size colour"), h.Gadget.CRD("")}, Templates: []string{h.Widget.Instance("own", "size: a")}}).AwaitRevision(2)
	c.Apply(h.Widget.Instance("users", "colour: red", "namespace: $ID"))
	upgraded := c.Get(h.Widget.CRDRef())

	assert.Equal(t, "1.0.0", operator.Use(old).AwaitRevision(3).Status.Chart.Version)
	assert.Equal(t, upgraded.GetGeneration(), c.Get(h.Widget.CRDRef()).GetGeneration())
	assert.Equal(t, "red", c.Field(h.Widget.Ref("$ID/users"), "spec.colour"))
	c.Present(h.Gadget.CRDRef())
	operator.AwaitEvent("Warning CRDDiffers", h.Widget.Name(), "newer version")
	operator.AwaitEvent("Warning FieldsDropped", "spec.legacy")
}

func TestSharedCRDIsInheritedAndGoesWithItsLastUser(t *testing.T) {
	c := env.Parallel(t)
	first := c.Create("$ID-a", c.Serve(h.Templates(h.Widget.CRD("size"))))
	first.AwaitReady()
	secondChart := h.Chart{CRDs: []string{h.Widget.CRD("size colour")}}
	second := c.Create("$ID-b", c.Serve(secondChart))
	second.AwaitReady()
	second.AwaitEvent("Warning CRDDiffers", h.Widget.Name(), "Operator $ID-a")
	c.Apply(h.Widget.Instance("users", "", "namespace: $ID"))

	first.Delete()
	first.AwaitEvent("Warning Kept", h.Widget.Name(), "Operator $ID-b")
	inherited := c.Get(h.Widget.CRDRef())
	assert.Equal(t, second.Name, inherited.GetLabels()[v1.OperatorLabel])
	assert.NotContains(t, fmt.Sprint(inherited.Object["spec"]), "colour")
	c.Present(h.Widget.Ref("$ID/users"))

	second.Use(secondChart.At("2.0.0")).AwaitRevision(2)
	assert.Contains(t, fmt.Sprint(c.Field(h.Widget.CRDRef(), "spec")), "colour")
	second.Delete()
	c.Absent(h.Widget.CRDRef())
}

func TestSharersThatComeAndGoTogether(t *testing.T) {
	c := env.Parallel(t)
	address := c.Serve(h.Chart{CRDs: []string{h.Widget.CRD("")}})
	operators := []*h.Operator{c.Create("$ID-a", address), c.Create("$ID-b", address), c.Create("$ID-c", address)}
	for _, operator := range operators {
		operator.AwaitRevision(1)
	}
	for _, operator := range operators {
		c.Delete(operator.Ref())
	}
	for _, operator := range operators {
		c.AwaitGone(operator.Ref())
	}
	c.Absent(h.Widget.CRDRef())
}

func TestCRDThatWasThereBeforeIsOnlyUsed(t *testing.T) {
	c := env.Parallel(t)
	c.Namespace()
	c.Apply(h.Widget.CRD("theirs"), h.Widget.Instance("users", "", "namespace: $ID"))
	before := c.Get(h.Widget.CRDRef())
	operator := c.Install(h.Templates(h.Widget.CRD("ours")))
	operator.AwaitEvent("Warning CRDDiffers", "no Operator or Helm release")
	operator.Delete()
	assert.Equal(t, before, c.Get(h.Widget.CRDRef()))
	c.Present(h.Widget.Ref("$ID/users"))
}

func TestSkipLeavesCRDsToAnother(t *testing.T) {
	c := env.Parallel(t)
	chart := h.Chart{CRDs: []string{h.Widget.CRD("")}, Templates: []string{h.Gadget.CRD("")}}
	assert.Empty(t, c.Install(chart, "crds: Skip").Get().Status.CustomResourceDefinitions)
	c.Absent(h.Widget.CRDRef(), h.Gadget.CRDRef())

	c.Operator("$ID").Edit("crds: Manage").AwaitRevision(2)
	c.Operator("$ID").Edit("crds: Skip").AwaitRevision(3)
	c.Operator("$ID").Delete()
	c.Present(h.Widget.CRDRef(), h.Gadget.CRDRef())
}

func TestDeletedCRDComesBackWithoutARevision(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(h.Chart{CRDs: []string{h.Widget.CRD("")}, Templates: []string{h.Widget.Instance("own", "")}})
	before := c.Get(h.Widget.CRDRef())
	c.Delete(h.Widget.CRDRef())
	c.Eventually(func(t *assert.CollectT) {
		now := c.Find(t, h.Widget.CRDRef())
		assert.True(t, now != nil && now.GetUID() != before.GetUID())
	})
	c.AwaitObject(h.Widget.Ref("$ID/own"))
	operator.AwaitRevision(1)
}
