package sources

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operatormanager/operator-manager/hack/tools"
	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/test/harness"
)

func TestARangeIsFollowedOnTheInterval(t *testing.T) {
	c := begin(t)
	repo := newRepository(c, "1.0.0", "2.0.0")
	url := repo.start()
	following, pinned := fromRepository(c, "$ID-a", url, "1.x", "interval: 1s"), fromRepository(c, "$ID-b", url, "1.0.0", "interval: 1s")
	awaitVersion(following, "1.0.0")
	awaitVersion(pinned, "1.0.0")

	repo.publish("1.1.0", c.Archive(plainChart("1.1.0")), "")

	awaitVersion(following, "1.1.0")
	assert.Equal(t, "1.1.0", c.Value("$ID-a"))
	_, before := repo.counts("index.yaml")
	c.Eventually(func(t *assert.CollectT) {
		_, now := repo.counts("index.yaml")
		assert.GreaterOrEqual(t, now, before+2)
	})
	pinned.HasRecords("1 deployed")
	following.HasRecords("1 superseded", "2 deployed")
	for file, want := range map[string]int{"index.yaml": 2, "example-1.0.0.tgz": 1, "example-1.1.0.tgz": 1} {
		downloads, _ := repo.counts(file)
		assert.Equal(t, want, downloads, file)
	}

	repo.put("index.yaml", []byte("<html>This domain is for sale</html>"))
	following.AwaitCondition(v1.ConditionSourceAvailable, metav1.ConditionFalse, v1.ReasonFetchFailed)
	following.AwaitReady()
	following.Delete()
	pinned.Delete()
}

func TestAnIndexThatHelmWroteIsRead(t *testing.T) {
	c := begin(t)
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(dir+"/example-1.0.0.tgz", c.Archive(plainChart("1.0.0")), 0o600))
	c.Helm("repo index", dir)
	url := serve(t, http.FileServer(http.Dir(dir)).ServeHTTP).URL

	awaitVersion(fromRepository(c, "$ID", url+"/", "*"), "1.0.0")
}

func TestFiftyOperatorsShareOneLargeIndex(t *testing.T) {
	c := begin(t)
	repo := newRepository(c, "1.0.0")
	index := bytes.NewBuffer(repo.files["index.yaml"])
	description := strings.Repeat("It runs a thing. ", 80)
	for i := 0; index.Len() < 45e6; i++ {
		if i%200 == 0 {
			fmt.Fprintf(index, "  other-%d:\n", i)
		}
		fmt.Fprintf(index, "  - name: other\n    version: 1.0.%d\n    description: %s\n    urls:\n    - other.tgz\n", i, description)
	}
	repo.put("index.yaml", index.Bytes())
	url := repo.start()

	var operators []*harness.Operator
	for i := range 50 {
		operators = append(operators, fromRepository(c, fmt.Sprintf("$ID-%d", i), url, fmt.Sprintf("<2.0.%d", i)))
	}
	for _, operator := range operators {
		awaitVersion(operator, "1.0.0")
	}
	operators[0].Retry()

	c.Eventually(func(t *assert.CollectT) {
		_, revalidations := repo.counts("index.yaml")
		assert.Positive(t, revalidations)
	})
	for _, file := range []string{"index.yaml", "example-1.0.0.tgz"} {
		downloads, _ := repo.counts(file)
		assert.Equal(t, 1, downloads, file)
	}
}

func TestWhatARepositoryLacksIsNamed(t *testing.T) {
	c := begin(t)
	url := newRepository(c, "1.0.0", "1.1.0").start()

	fromRepository(c, "$ID-a", url, "3.x", oneAttempt).Await(v1.StateFailed, v1.ReasonFetchFailed, `matches "3.x", only [1.1.0, 1.0.0]`)
	c.Create("$ID-b", url, "chart: Example", "version: 1.0.0", oneAttempt).Await(v1.StateFailed, v1.ReasonFetchFailed, "has no chart Example, only [example]")
	c.Create("$ID-c", url+"/index.yaml").Await(v1.StateFailed, v1.ReasonInvalidChart, "set spec.chart and spec.version")
}

func TestAnIndexMayPointIntoARegistry(t *testing.T) {
	c := begin(t)
	pushChart(c, plainChart("1.0.0"))
	repo := newRepository(c)
	repo.publish("1.0.0", c.Archive(plainChart("1.0.0")), inRegistry(c, registries.open)+":1.0.0")

	awaitVersion(fromRepository(c, "$ID", repo.start(), "*", "plainHTTP: true"), "1.0.0")
}

func TestAnUnquotedVersionIsNeverShortened(t *testing.T) {
	c := begin(t)
	url := newRepository(c, "1.2.0", "1.20.0").start()
	manifest := func(version string) string {
		return c.File("operator.yaml", []byte(c.Expand(harness.OperatorYAML("$ID", url, "chart: example", "version: "+version))))
	}

	for _, apply := range []string{"apply -f", "apply --server-side -f", "create --validate=false -f"} {
		_, err := c.Try(tools.Kubectl, apply, manifest("1.20"))
		require.ErrorContains(t, err, "spec.version", apply)
	}
	c.Kubectl("apply -f", manifest(`"1.20"`))
	awaitVersion(c.Operator("$ID"), "1.20.0")
}

func TestWrongSourcesAreRefusedAtApply(t *testing.T) {
	c := begin(t)
	const web, registry = "https://charts.test/repo", "oci://registry.test:5000/charts/example"
	digest := digestOf(nil)
	for _, test := range []struct{ url, fields, want string }{
		{web, "chart: a", "version is required"},
		{registry, "", "version is required"},
		{web, "version: 1.0.0", "version needs chart"},
		{registry + ":1.0.0", "version: 2.0.0", "version needs chart"},
		{registry + "@" + digest, "version: 1.x", "version needs chart"},
		{registry, "chart: a|version: 1.0.0", "chart is only for a Helm repository"},
		{web, "chart: a|version: latest", "must be a version"},
		{"oci://registry.test", "version: 1.0.0", "oci://host/path/chart"},
		{"git://example.test/charts.git", "", "must be https://"},
		{"charts", "secretRef: {name: a}", "secretRef is only for"},
		{web, "verify: {provider: cosign, secretRef: {name: a}}", "cosign signatures live in OCI registries"},
		{web, "verify: {provider: helm}", "secretRef"},
		{web, "digest: abc", "spec.digest"},
		{web, "interval: 0s", "at least 1s"},
		{web, "valuesFrom: [{name: a, targetPath: a..b}]", "targetPath"},
		{web, "patches: [{target: {kind: Job}}]", "patch"},
	} {
		assert.ErrorContains(t, c.TryApply(harness.OperatorYAML("$ID", test.url, strings.Split(test.fields, "|")...)), test.want, test)
	}
	for i, accepted := range [][2]string{
		{registry + ":1.0.0", "version: 1.0.0"}, {registry + ":1.0.0+build@" + digest, ""}, {registry, "version: '>= 1.0, <2 || ^3.0.0-0'"},
	} {
		assert.NoError(t, c.TryApply(harness.OperatorYAML(fmt.Sprint("$ID-", i), accepted[0], accepted[1], "suspend: true")))
	}
}
