package sources

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/operatormanager/operator-manager/hack/tools"
	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/test/harness"
)

// memoryCap allows for the race detector, which keeps a shadow of all memory that is touched.
func memoryCap() int64 {
	if tools.Race {
		return 4 << 30
	}
	return 1536 << 20
}

// anyRenderLimit is for renders that take seconds to reach their limit: on a busy machine the timeout comes first.
// The tests of package render hold each limit to its message.
const anyRenderLimit = "the manager's --"

// capMemory stands in for a container's limit, which a test without root cannot set: it kills the manager once its
// resident memory and its workers' pass the cap together. It gives the peak.
func capMemory(t *testing.T) *atomic.Int64 {
	t.Helper()
	peak := &atomic.Int64{}
	manager := env.Manager
	go func() {
		for ticks := time.Tick(20 * time.Millisecond); t.Context().Err() == nil; <-ticks {
			processes, _ := procfs.AllProcs()
			var total int64
			for _, process := range processes {
				if stat, err := process.Stat(); err == nil && (stat.PID == manager.PID() || stat.PPID == manager.PID()) {
					total += int64(stat.ResidentMemory())
				}
			}
			if peak.Store(max(peak.Load(), total)); total > memoryCap() {
				manager.Kill()
			}
		}
	}()
	return peak
}

// endless sends the start, and then the filler for as long as anybody listens.
func endless(start, filler string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		block := []byte(strings.Repeat(filler, 1+(64<<10)/len(filler)))
		for _, err := w.Write([]byte(start)); err == nil; _, err = w.Write(block) { //nolint:revive // Writing is all that it does.
		}
	}
}

// aliasBomb passes the YAML library's own check, which counts nodes, and expands to 5 GB.
func aliasBomb() string {
	return "text: &a " + strings.Repeat("x", 100_000) + "\ncopies: [" + strings.Repeat("*a,", 50_000) + "]\n"
}

func nestedAliasBomb() string {
	bomb := bytes.NewBufferString("l0: &l0 [x]\n")
	for level := 1; level < 20; level++ {
		fmt.Fprintf(bomb, "l%d: &l%[1]d [%s]\n", level, strings.Repeat(fmt.Sprintf("*l%d,", level-1), 9))
	}
	return bomb.String()
}

func withFiles(files map[string]string) harness.Chart { return harness.Chart{Files: files} }

func TestHostileChartsFailAlone(t *testing.T) {
	c := beginAlone(t)
	peak := capMemory(t)

	// Each nested archive is within Helm's own limits.
	subchart := string(c.Archive(withFiles(map[string]string{"zeros": strings.Repeat("0", 4<<20)})))
	subcharts := map[string]string{}
	for i := range 1000 {
		subcharts[fmt.Sprintf("charts/sub%d.tgz", i)] = subchart
	}
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, _ = zipper.Write([]byte(strings.Repeat("#"+strings.Repeat(" ", 1022)+"\n", 1024)))
	require.NoError(t, zipper.Close())
	indexBomb := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		endless("", zipped.String())(w, r)
	}).URL
	aliasIndex := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, aliasBomb()) }).URL
	setSecret(c, "wide", map[string]string{"values.yaml": aliasBomb()})
	template := func(text string) string { return c.Serve(harness.Templates(text)) }
	healthy := c.Serve(plainChart("1.0.0"))
	repository := []string{"chart: example", "version: '*'"}

	hostile := []struct {
		name, url      string
		fields         []string
		reason, advice string
	}{
		{"loop", template(`{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}`), nil, v1.ReasonRenderFailed, "within 15s"},
		{"archive-bomb", c.Serve(withFiles(subcharts)), nil, v1.ReasonInvalidChart, "limit of 128 MiB"},
		{"download", serve(t, endless("\x1f\x8b", "x")).URL, nil, v1.ReasonInvalidChart, "limit of 32 MiB"},
		{"index-bomb", indexBomb, repository, v1.ReasonFetchFailed, "limit of 256 MiB"},
		{"index-aliases", aliasIndex, repository, v1.ReasonFetchFailed, "aliases expand"},
		{"recursion", template(`{{ $t := "{{ tpl .t . }}" }}{{ tpl $t (dict "t" $t "Template" .Template) }}`), nil, v1.ReasonRenderFailed, ""},
		{"allocation", template(`{{ repeat 4000000000 "x" | len }}`), nil, v1.ReasonRenderFailed, "limit of 512 MiB"},
		{"doubling", template(`{{ $s := "x" }}{{ range until 64 }}{{ $s = print $s $s }}{{ end }}`), nil, v1.ReasonRenderFailed, anyRenderLimit},
		{"output", template(`# {{ repeat 68000000 "x" }}`), nil, v1.ReasonRenderFailed, anyRenderLimit},
		{"template-aliases", template(aliasBomb()), nil, v1.ReasonRenderFailed, anyRenderLimit},
		{"default-aliases", c.Serve(withFiles(map[string]string{"values.yaml": aliasBomb()})), nil, v1.ReasonRenderFailed, anyRenderLimit},
		{"wide-aliases", healthy, []string{"valuesFrom: [{kind: Secret, name: wide}]"}, v1.ReasonInvalidValues, "limit of 8 MiB"},
		{"deep-aliases", healthy, []string{fmt.Sprintf("valuesYAML: %q", nestedAliasBomb())}, v1.ReasonInvalidValues, "limit of 8 MiB"},
	}
	for _, test := range hostile {
		c.Create("$ID-"+test.name, test.url, append(test.fields, oneAttempt)...)
	}

	c.Create("$ID-healthy", healthy).AwaitReady()
	for _, test := range hostile {
		operator := c.Operator("$ID-" + test.name)
		awaitRefusal(c, operator, test.reason, test.advice)
		// The next CRD of another test would have its render tried again.
		operator.Delete()
	}
	t.Logf("peak memory: %d MiB", peak.Load()>>20)
	assert.Positive(t, peak.Load())
	assert.Less(t, peak.Load(), memoryCap())
}
