package data

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/operatormanager/operator-manager/hack/localgit"
	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

// In these tests the source has a newer chart, which the manager has not fetched yet, and which no longer reads the value database.

var alwaysDatabase = h.Templates(db.Instance("optional", "")).At("2.0.0")

// planAndDropValue plans values that the deployed chart takes for "no database", and shows that the manager then deletes it.
func planAndDropValue(c *h.Case, url string, publish func(), code int, fields ...string) (text string) {
	c.Apply(db.CRD(""))
	c.Namespace()
	c.Apply(databaseValues("true", inID))
	operator := c.Create("$ID", url, append(fields, "interval: 1h", "valuesFrom: [{name: values}]")...)
	operator.AwaitReady()
	publish()
	assert.NotContains(c.T, c.Plugin(1, "plan -f - --fail-on-data-loss", databaseValues("true", inID)), "has not fetched")

	text = c.Plugin(code, "plan -f - --fail-on-data-loss", databaseValues("false", inID))
	c.Apply(databaseValues("false", inID))
	operator.AwaitRevision(2)
	c.AwaitGone(db.Ref("$ID/optional"))
	return text
}

func TestPlanOfValuesCountsTheDeployedCommit(t *testing.T) {
	c := env.Parallel(t)
	repository, err := localgit.Init(t.Context(), t.TempDir())
	require.NoError(t, err)
	server := httptest.NewServer(repository)
	t.Cleanup(server.Close)
	commit := func(chart h.Chart) {
		files := chart.Contents()
		for name, content := range files {
			files[name] = c.Expand(content)
		}
		_, err := repository.Commit(t.Context(), files)
		require.NoError(t, err)
	}
	commit(optionalDatabase)

	text := planAndDropValue(c, "git+"+server.URL+localgit.Path, func() { commit(alwaysDatabase) }, 2)

	assert.Regexp(t, `Db \S+/optional \(if the manager has not fetched`, text)
}

func TestPlanOfValuesCountsTheDeployedVersion(t *testing.T) {
	c := env.Parallel(t)
	old := optionalDatabase.At("1.0.0")

	text := planAndDropValue(c, c.ServeRepository(old), func() { c.ServeRepository(old, alwaysDatabase) }, 2, "chart: example", "version: '*'")

	assert.Regexp(t, `Db \S+/optional \(if the manager has not fetched`, text)
}

func TestPlanOfValuesWarnsIfTheDeployedArchiveWasReplaced(t *testing.T) {
	c := env.Parallel(t)
	serve := func(chart h.Chart) string {
		archive := c.Archive(chart)
		return c.Handle(c.Expand("/$ID-replaced.tgz"), func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(archive) })
	}

	text := planAndDropValue(c, serve(optionalDatabase), func() { serve(alwaysDatabase) }, 2)

	assert.Regexp(t, `may\s+destroy\s+data`, text)
}

func TestDiffCountsAChartThatTheManagerHasFetchedAndTheSourceHasReplaced(t *testing.T) {
	t.Parallel()
	without := h.Templates(db.CRD(""))
	with := without.With(db.Instance("own", ""))
	fetch := func(c *h.Case, second h.Chart, field string) *h.Operator {
		operator := c.Create("$ID", c.ServeRepository(with.At("1.0.0")), "chart: example", "version: '*'", "interval: 1h")
		operator.AwaitReady()
		c.ServeRepository(with.At("1.0.0"), second.At("1.1.0"))
		return operator.Edit(field)
	}
	t.Run("awaiting approval", func(t *testing.T) {
		c := env.Parallel(t)
		fetch(c, without, "approval: Manual").Await(v1.StatePending, v1.ReasonAwaitingApproval, "1.1.0")
		c.ServeRepository(with.At("1.0.0"), without.At("1.1.0"), with.At("1.2.0"))
		assert.Regexp(t, `Db \S+/own \(if the manager has not fetched`, c.Plugin(2, "diff $ID --fail-on-data-loss"))
		assert.Contains(t, c.TryPlugin("approve $ID").Stderr, "destroys data")
		c.AwaitGone(db.Ref("$ID/own"))
	})
	t.Run("after a failure", func(t *testing.T) {
		c := env.Parallel(t)
		fetch(c, without.With(failsLate), once).Await(v1.StateFailed, v1.ReasonHookFailed)
		c.ServeRepository(with.At("1.0.0"), with.At("1.2.0"))
		assert.Regexp(t, `may\s+destroy\s+data`, c.Plugin(2, "diff $ID --fail-on-data-loss"))
	})
}
