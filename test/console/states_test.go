//go:build browser

package console_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-rod/rod/lib/proto"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

// grant gives the user $ID the verbs on Operators, and nothing else.
func grant(c *h.Case, verbs string) {
	c.Apply(h.ClusterRole("$ID-user")+"rules: [{apiGroups: ["+v1.Group+"], resources: [operators], verbs: ["+verbs+"]}]",
		h.Object("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "name: $ID-user", "roleRef: {kind: ClusterRole, name: $ID-user}", "subjects: [{kind: User, name: $ID}]"))
}

func TestAUserSeesWhatTheirRightsAllow(t *testing.T) {
	c := env.Case(withBrowser(t))
	operator := c.Install(databases("1.0.0"))
	operator.Use(databases("1.1.0"), "approval: Manual").Await(v1.StatePending, v1.ReasonAwaitingApproval)
	b := open(c, "/?q=$ID", "--as $ID")
	b.see(".blank", "Your rights do not allow this", `cannot list resource "operators"`, "Ask an administrator")

	grant(c, "get, list, watch")
	b.see(".concerns .denied", "Review and approve", "(not allowed)")
	b.click(".concerns a", "Review and approve")
	b.see(".actions", "Suspend (not allowed)", "Delete (not allowed)")
	b.see("main", "1.0.0 → 1.1.0", "the manager's summary of the plan", "is forbidden", "Objects changed", "You lack the right to patch operators/$ID")
	b.count(".decision button:disabled", "1")
	assert.Equal(t, http.StatusForbidden, b.ui.post("/operators/$ID/plan", b.ui.form("/operators/$ID/plan")).status)
	b.click(".tabs a", "Objects")
	b.see(".blank", "It has no objects that you may read", "kubectl auth can-i")
	b.click(".tabs a", "Values")
	b.see(".blank", "Your rights do not allow this")

	// An approver needs no right but to patch.
	grant(c, "get, list, watch, patch")
	b = open(c, "/operators/$ID/plan", "--as $ID")
	b.click("button:enabled", "Approve this plan")
	assert.Equal(t, c.ID, operator.AwaitRevision(2).Annotations[v1.ApprovedByAnnotation])
}

func TestAnActionThatAPolicyDeniesIsShownAsSuch(t *testing.T) {
	c := env.Case(withBrowser(t))
	c.NeedAdmissionPolicies()
	c.Install(databases("1.0.0"))
	const admission = "admissionregistration.k8s.io/v1"
	c.Apply(h.Object(admission, "ValidatingAdmissionPolicy", "name: $ID", `spec:
  matchConstraints: {resourceRules: [{apiGroups: [`+v1.Group+`], apiVersions: [v1], resources: [operators], resourceNames: [$ID], operations: [UPDATE]}]}
  validations: [{expression: "!object.spec.?suspend.orValue(false)", message: Ask the team on call first.}]`),
		h.Object(admission, "ValidatingAdmissionPolicyBinding", "name: $ID", "spec: {policyName: $ID, validationActions: [Deny]}"))
	b := open(c, "/")
	c.Eventually(func(t *assert.CollectT) { assert.Contains(t, b.ui.view("/operators/$ID/suspend").body, "on call") })
	b.visit("/operators/$ID/suspend")
	b.see(".denial", "Ask the team on call first.")
	b.count(".decision button:disabled", "1")
}

func TestReadOnlyIsShown(t *testing.T) {
	c := env.Case(withBrowser(t))
	c.Install(databases("1.0.0"))
	b := open(c, "/operators/$ID/delete", "--read-only")
	b.see("#frame", "Read-only", "Delete (not allowed)", "Data destroyed", "This console was started with --read-only.")
	b.count(".decision button:disabled", "1")
}

func TestASlowViewSaysThatItIsLoading(t *testing.T) {
	c := env.Case(withBrowser(t))
	archive, held, release := c.Archive(databases("1.0.0")), atomic.Bool{}, make(chan struct{})
	c.Create("$ID", c.Handle(c.Expand("/$ID/slow.tgz"), func(w http.ResponseWriter, r *http.Request) {
		if held.Load() {
			select {
			case <-release:
			case <-r.Context().Done():
			}
		}
		_, _ = w.Write(archive)
	})).AwaitReady()
	held.Store(true)
	b := open(c, "/")
	require.NoError(t, b.page.Navigate(b.ui.origin+c.Expand("/operators/$ID/plan")))
	b.see("main[aria-busy]", "$ID", "Ready", "Making the plan…")
	close(release)
	b.see(".verdict", "No change")
}

func TestAnEmptyClusterThatGoesAwayAndComesBack(t *testing.T) {
	c := h.New(withBrowser(t), h.Options{}).Case(t)
	b := open(c, "/")
	b.see(".blank", "This cluster has no Operators yet", "kubectl operators install --help")
	b.click(".top a", "Dependencies")
	b.see(".blank", "No Operator depends on another", "spec.dependsOn")
	b.click(".top a", "Fleet")
	b.see(".blank", "This cluster is no hub", "fleet.namespaces")
	b.click(".top a", "Operators")
	c.Install(databases("1.0.0"))
	b.see(".operators", "$ID", "Ready")

	c.Cluster.StopAPIServer()
	b.see("#frame", "Offline", "The cluster does not answer", "kubectl cluster-info", "$ID")
	b.click(".operators a", "$ID")
	b.see(".blank", "The cluster does not answer", "goes on by itself")
	require.NoError(t, c.Cluster.StartAPIServer(t.Context()))
	b.see("#frame", "Live", "Conditions")
	// This manager serves no discovery API.
	b.click(".tabs a", "History")
	b.see("main", "Install succeeded", "the last 10 outcomes", "discovery API does not answer")
	b.click(".top a", "Operators")
	c.Operator("$ID").Edit("suspend: true")
	b.see(".concerns", "$ID", "Suspended")

	require.NoError(t, b.ui.stop())
	b.see("#frame", "Offline", "The console does not answer", "kubectl operators ui", "$ID")
}

func TestAnotherSiteCanNeitherReadNorAct(t *testing.T) {
	c := env.Case(withBrowser(t))
	operator := c.Install(databases("1.0.0"))
	b := open(c, "/")
	suspend, shown := b.ui.origin+c.Expand("/operators/$ID/suspend"), b.ui.form("/operators/$ID/suspend").Get("shown")

	// The test's own web server is the other site. It is on the console's host, so the browser sends the cookie along.
	site := c.Handle(c.Expand("/$ID/site"), func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><form method="post" action="%s"><input name="shown" value="%s"></form>`, suspend, shown)
	})
	page, err := b.profile.Page(proto.TargetCreateTarget{URL: site})
	require.NoError(t, err)
	other := &tab{c: c, page: page}
	other.count("form", "1")
	assert.Equal(t, "undefined", other.value("localStorage.token"))
	assert.Empty(t, other.value("document.cookie"))
	assert.Equal(t, "refused", other.value(`fetch("`+b.ui.origin+`/", {credentials: "include"}).then(() => "read", () => "refused")`))
	assert.Equal(t, "refused", other.value(`new Promise(done => Object.assign(new EventSource("`+b.ui.origin+`/events", {withCredentials: true}),
		{onopen: () => done("read"), onerror: () => done("refused")}))`))
	other.value("setTimeout(() => document.forms[0].submit())")
	other.see("body", "The console answers only its own page")
	assert.False(t, operator.Get().Spec.Suspend)
}

func TestALinkOnAnotherSiteOpensAView(t *testing.T) {
	c := env.Case(withBrowser(t))
	c.Install(databases("1.0.0"))
	b := open(c, "/")
	site := c.Handle(c.Expand("/$ID/chat"), func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><a href="%s/operators/%s">Look</a>`, b.ui.origin, c.ID)
	})
	// To a browser, localhost is another site than 127.0.0.1.
	page, err := b.profile.Page(proto.TargetCreateTarget{URL: strings.Replace(site, "127.0.0.1", "localhost", 1)})
	require.NoError(t, err)
	other := &tab{c: c, page: page}
	other.click("a", "Look")
	other.see("main", "$ID", "Conditions")
}
