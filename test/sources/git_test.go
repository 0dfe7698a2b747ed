package sources

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operatormanager/operator-manager/hack/localgit"
	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/test/harness"
)

const inChart = "git: {path: chart}"

func TestABranchIsFollowedUntilItsServerGoesAway(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, c *harness.Case, r *gitRepository) {
		first := r.release("1.0.0")
		operator := r.create("$ID", inChart, everySecond)
		awaitCommit(operator, first)

		moved := r.release("1.1.0")
		awaitCommit(operator, moved)
		assert.Equal(t, "1.1.0", c.Value("$ID"))

		// The second Operator shows when the manager has seen a commit.
		elsewhere := r.commit("other", plainChart("7.0.0").Contents())
		awaitCommit(r.create("$ID-other", "git: {ref: main, path: ./other/}"), elsewhere)
		settled := operator.Edit("timeout: 4m").AwaitReady()
		assert.Equal(t, moved, settled.Status.Chart.Commit, "a commit that leaves the chart alone is not deployed")
		assert.Contains(t, c.Plugin(0, "diff $ID"), "No change to the release")

		c.Folder(filepath.Join(r.Dir, "chart"), plainChart("1.0.1"))
		r.git("commit --all --amend --message=Rewritten")
		forced := r.git("rev-parse HEAD")
		assert.EqualValues(t, 3, awaitCommit(operator, forced).Status.Revision)
		assert.Equal(t, "1.0.1", c.Value("$ID"))

		r.stop()
		left := operator.AwaitCondition(v1.ConditionSourceAvailable, metav1.ConditionFalse, v1.ReasonFetchFailed)
		assert.Equal(t, v1.StateReady, left.Status.Status)
		assert.Contains(t, harness.Condition(left, v1.ConditionSourceAvailable).Message, "Check that the server is up")

		c.Plugin(0, "rollback $ID 2 --yes")
		operator.Until(func(t *assert.CollectT, now *v1.Operator) { assert.Equal(t, moved, now.Status.Chart.Commit) })
	})
}

func TestARangeSelectsAmongTags(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, c *harness.Case, r *gitRepository) {
		tag := func(name, chartVersion string) string {
			commit := r.release(chartVersion)
			r.git("tag --annotate --message=Release " + name)
			return commit
		}
		// The chart's own versions have nothing to do with the tags.
		first := tag("v1.0.0", "5.0.0")
		tag("v1.1.0-rc.1", "5.0.1")
		tag("v2.0.0", "6.0.0")
		tag("20270101", "7.0.0")
		r.release("8.0.0")
		operator := r.create("$ID", inChart, "version: 1.x", everySecond)
		assert.Equal(t, "v1.0.0", awaitCommit(operator, first).Status.Chart.Tag)
		awaitUpdates := func(want v1.Updates) {
			operator.Until(func(t *assert.CollectT, now *v1.Operator) { assert.Equal(t, &want, now.Status.Updates) })
		}
		awaitUpdates(v1.Updates{Latest: "v2.0.0"})

		second := tag("v1.2.0", "5.1.0")
		awaitCommit(operator, second)
		tag("v1.2.1", "5.1.0")
		r.git("tag v2.1.0 main~2")
		awaitUpdates(v1.Updates{Latest: "v2.1.0"})
		assert.Equal(t, second, operator.Get().Status.Chart.Commit, "v1.2.1 has the same files")

		pinned := r.create("$ID-pinned", "git: {ref: v1.0.0, path: chart}")
		awaitCommit(pinned, first)
		c.Kubectl("label operator $ID-pinned test=$ID")
		assert.Regexp(t, `v1.0.0 .*v2.1.0`, c.Plugin(0, "outdated --check -l test=$ID"))
		assert.Contains(t, c.Plugin(0, "status $ID-pinned"), first)
		r.create("$ID-none", inChart, "version: 3.x", oneAttempt).Await(v1.StateFailed, v1.ReasonFetchFailed, `no tag that matches "3.x"`, "v2.1.0")
	})
}

func TestACommitIsFoundWhenNoRefPointsAtIt(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, c *harness.Case, r *gitRepository) {
		old := r.release("1.0.0")
		// Git's server hands this one out by its hash only when it is told to.
		newer := r.release("2.0.0")
		r.release("3.0.0")
		at := func(commit string) string { return fmt.Sprintf("git: {ref: %q, path: chart}", commit) }
		awaitCommit(r.create("$ID", at(old)), old)
		assert.Equal(t, "1.0.0", c.Value("$ID"))
		r.create("$ID-unknown", at(strings.Repeat("a", 40)), oneAttempt).Await(v1.StateFailed, v1.ReasonFetchFailed, "has no commit aaaa")
		r.create("$ID-short", at(old[:7]), oneAttempt).Await(v1.StateFailed, v1.ReasonFetchFailed, "A commit needs all 40 digits")

		r.git("config uploadpack.allowReachableSHA1InWant true")
		awaitCommit(r.create("$ID-allowed", at(newer)), newer)
	})
}

func TestPreconditionsHoldForAChartThatKeepsItsVersion(t *testing.T) {
	c := begin(t)
	r := gitOverHTTPS(c)
	first := r.commit("chart", harness.Chart{CRDs: []string{harness.Widget.CRD("size")}}.Contents())
	operator := r.create("$ID", inChart, everySecond, `upgrade: {require: [{group: $ID.test, kind: Widget, expression: "self.spec.size == 'new'"}]}`)
	awaitCommit(operator, first)
	c.Apply(harness.Widget.Instance("old", "size: old", "namespace: $ID"))

	second := r.release("1.0.0")
	operator.Await(v1.StateFailed, v1.ReasonPreconditionFailed, "$ID/old")
	c.Patch(harness.Widget.Ref("$ID/old"), "spec: {size: new}")
	awaitCommit(operator, second)
}

func TestFetchesAreShallowAndShared(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, c *harness.Case, r *gitRepository) {
		const past, present = 4 << 20, 1 << 20
		r.commit("", map[string]string{"large": noise(past)})
		r.commit("", map[string]string{"large": noise(present)})
		r.commit("second", plainChart("2.0.0").Contents())
		commit := r.release("1.0.0")
		operators := []*harness.Operator{r.create("$ID", inChart), r.create("$ID-second", "git: {path: second}"), r.create("$ID-third", "git: {ref: main, path: chart}")}
		for _, operator := range operators {
			awaitCommit(operator, commit)
		}
		fetched := r.Sent.Load()
		assert.Less(t, fetched, int64(present), "one compressed copy, without the history")

		operators[0].Retry()
		c.Eventually(func(t *assert.CollectT) { assert.Greater(t, r.Sent.Load(), fetched) })
		operators[0].Edit("timeout: 4m").AwaitReady()
		assert.Less(t, r.Sent.Load()-fetched, int64(4<<10), "only the refs")
	})
}

func TestAnSSHServerMustHaveAKnownKey(t *testing.T) {
	c := begin(t)
	r := gitOverSSH(c)
	commit := r.release("1.0.0")
	identity, known := r.ssh.Client.Private, r.ssh.KnownHosts(r.ssh.Host)
	refused := func(name string, secret map[string]string, parts ...string) *harness.Operator {
		setSecret(c, name, secret)
		operator := c.Create("$ID-"+name, r.url, "secretRef: {name: "+name+"}", inChart, oneAttempt)
		operator.Until(func(t *assert.CollectT, now *v1.Operator) {
			for _, part := range parts {
				assert.Contains(t, harness.Condition(now, v1.ConditionSourceAvailable).Message, part)
			}
		})
		operator.HasRecords()
		return operator
	}
	wrong := refused("wrong", map[string]string{"identity": identity, "known_hosts": r.ssh.KnownHosts(localgit.NewKey())}, "The host key SHA256:", "known_hosts has another")
	refused("unknown", map[string]string{"identity": identity, "known_hosts": "# nobody\n"}, "known_hosts has no line for [127.0.0.1]:")
	refused("unchecked", map[string]string{"identity": identity}, "lacks the key known_hosts")
	refused("stranger", map[string]string{"identity": localgit.NewKey().Private, "known_hosts": known}, "does not accept the key", "user git")
	garbled := refused("garbled", map[string]string{"identity": "not-a-key-but-secret", "known_hosts": known}, "not a private key")
	assert.NotContains(t, c.Kubectl("get operator "+garbled.Name+" -o jsonpath={.status}"), "not-a-key-but-secret")
	assert.Zero(t, r.Sent.Load())

	setSecret(c, "wrong", map[string]string{"identity": identity, "known_hosts": "# Saved on Windows\r\n" + strings.ReplaceAll(known, "\n", "\r\n")})
	awaitCommit(wrong, commit)
	c.Create("$ID-missing", r.url+"x", "secretRef: {name: git}", oneAttempt).Await(v1.StateFailed, v1.ReasonFetchFailed, "Repository not found")
}

func TestCredentialsForGitAreNotSharedOrShown(t *testing.T) {
	c := begin(t)
	r := gitOverHTTPS(c)
	commit := r.release("1.0.0")
	awaitCommit(r.create("$ID", inChart), commit)

	authority := c.Kubectl("get secret git -n $ID -o", `go-template={{index .data "ca.crt" | base64decode}}`)
	setSecret(c, "other", map[string]string{"username": "git", "password": "a-wrong-password", "ca.crt": authority})
	other := c.Create("$ID-other", r.url, "secretRef: {name: other}", fmt.Sprintf("git: {ref: %q, path: chart}", commit), oneAttempt)
	other.Await(v1.StateFailed, v1.ReasonFetchFailed, "401 Unauthorized")
	assertHidden(c, other, "a-wrong-password")
}

func TestABadRepositoryFailsOnlyItsOperator(t *testing.T) {
	c := beginAlone(t)
	r := gitOverHTTPS(c)
	link := func(name, target string) { require.NoError(t, os.Symlink(target, filepath.Join(r.Dir, name))) }
	for _, folder := range []string{"relative", "absolute", "cycle", "module", "inside", "large"} {
		r.commit(folder, plainChart("1.0.0").Contents())
	}
	link("relative/templates/out.yaml", "../../../elsewhere.yaml")
	link("absolute/values.yaml", c.File("values.yaml", []byte("a: b")))
	link("cycle/again", ".")
	link("inside/templates/shared.yaml", "../../shared/map.yaml")
	r.commit("", map[string]string{
		"shared/map.yaml":           harness.ConfigMap("shared", "linked"),
		"large/zeros":               strings.Repeat("0", 33<<20),
		"remote/kustomization.yaml": "resources: [" + serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a remote base was fetched") }).URL + "/org/repo//base]",
	})
	r.git("update-index --add --cacheinfo 160000," + strings.Repeat("1", 40) + ",module/charts/sub")
	r.git("commit --message=Submodule")
	r.git("branch both")
	r.git("tag both")

	for folder, problem := range map[string]string{
		"relative": "the link relative/templates/out.yaml leads out of the repository", "absolute": "leads out of the repository",
		"cycle": "nested too deeply", "module": "module/charts/sub is a submodule", "module/charts/sub/chart": "is a submodule",
		"large": "--max-archive-size", "shared": "There is no shared/Chart.yaml", "../up": "spec.git.path leads out",
	} {
		operator := r.create("$ID-"+strings.NewReplacer("/", "-", ".", "").Replace(folder), "git: {path: "+folder+"}")
		awaitRefusal(c, operator, v1.ReasonInvalidChart, problem)
	}
	awaitRefusal(c, r.create("$ID-remote", "git: {path: remote}", asManifests), v1.ReasonInvalidChart, "remote/kustomization.yaml names http://", "remote bases")
	r.create("$ID-absent", "git: {path: absent}", oneAttempt).Await(v1.StateFailed, v1.ReasonFetchFailed, "has no absent at the commit")
	r.create("$ID-both", "git: {ref: both}", oneAttempt).Await(v1.StateFailed, v1.ReasonFetchFailed, "both refs/heads/both and refs/tags/both")
	page := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("<html>Sign in</html>")) })
	c.Create("$ID-page", "git+"+page.URL+"/repo", oneAttempt).Await(v1.StateFailed, v1.ReasonFetchFailed, "does not answer as a Git server does")

	r.create("$ID", "git: {path: inside}").AwaitReady()
	assert.Equal(t, "linked", c.Value("shared"))
	assert.EqualValues(t, 1, r.Downloads.Load())
}

func TestARepositoryPastTheLimitIsDownloadedOnce(t *testing.T) {
	c := beginAlone(t)
	r := gitOverHTTPS(c)
	r.release("1.0.0")
	r.commit("", map[string]string{"zeros": strings.Repeat("0", (maxRepositoryMiB+1)<<20)})
	operator := r.create("$ID", inChart, everySecond)
	awaitRefusal(c, operator, v1.ReasonInvalidChart, "limit of 48 MiB for a Git repository", "--max-repository-size")
	sent := r.Sent.Load()
	operator.Retry()
	c.Eventually(func(t *assert.CollectT) { assert.Greater(t, r.Sent.Load(), sent) })

	r.git("rm zeros")
	awaitCommit(operator, r.commit("", nil))
	assert.EqualValues(t, 2, r.Downloads.Load())
}

func TestThePluginInstallsAndPlansFromGit(t *testing.T) {
	c := begin(t)
	r := initGit(c)
	// The repository has moved, as it does on GitHub when it is renamed.
	server := serve(t, func(w http.ResponseWriter, request *http.Request) {
		if rest, isOld := strings.CutPrefix(request.URL.RequestURI(), "/old"); isOld {
			http.Redirect(w, request, localgit.Path+rest, http.StatusMovedPermanently)
			return
		}
		r.ServeHTTP(w, request)
	})
	url := "git+" + server.URL + "/old"
	first := r.release("1.0.0")
	r.git("branch stable")
	second := r.commit("chart", map[string]string{"templates/more.yaml": harness.ConfigMap("more", "added")})
	c.Plugin(0, "install $ID "+url+" -n $ID --ref stable --path chart --approval Automatic --wait")
	assert.Equal(t, first, c.Operator("$ID").Get().Status.Chart.Commit)

	plan := c.TryPlugin("plan -f -", c.Expand(harness.OperatorYAML("$ID", url, inChart)))
	assert.Contains(t, plan.Stdout, fmt.Sprintf("Upgrade example 1.0.0 (commit %.7s → %.7s)", first, second))
	assert.Contains(t, plan.Stdout, "more")

	r.git("switch stable")
	assert.Contains(t, c.Plugin(0, "diff $ID --chart-path "+filepath.Join(r.Dir, "chart")), "No change to the release", "a checkout packs to the same digest")
}

func TestTheFieldsForGitAreValidated(t *testing.T) {
	c := begin(t)
	const repository = "git+https://example.test/repo"
	for _, invalid := range []struct{ url, fields, message string }{
		{"https://example.test/x.tgz", "git: {ref: main}", "git is only for"},
		{repository, "git: {ref: main}\nversion: 1.x", "either git.ref, or version"},
		{repository, "git: {ref: 'a b'}", "spec.git.ref"},
		{repository, "verify: {provider: helm, secretRef: {name: a}}", "pin a commit"},
		{repository, "chart: a\nversion: 1.x", "chart is only for"},
		{repository + "?ref=main", "", "must be https://"},
		{"git+file:///repo", "", "must be https://"},
		{"https://example.test", "chart: a\nversion: 1.x\nformat: Manifests", "only for format: Chart"},
	} {
		assert.ErrorContains(t, c.TryApply(harness.OperatorYAML("$ID", invalid.url, strings.Split(invalid.fields, "\n")...)), invalid.message)
	}
}
