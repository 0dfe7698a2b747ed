package sources

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/operatormanager/operator-manager/hack/tools"
	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
)

const plainHTTP = "plainHTTP: true"

func TestARegistryGivesWhatHelmPulls(t *testing.T) {
	c := begin(t)
	digests := map[string]string{}
	for _, version := range []string{"1.0.0", "1.10.0", "1.9.0+build.5", "2.0.0-rc.1", "v3.0.0"} {
		digests[version] = pushChart(c, plainChart(version))
	}
	address := inRegistry(c, registries.open)

	for i, wanted := range []string{"1.0.0", "*", "~1.9", "1.9.0+build.5", ">=2.0.0-0", "v3.0.0"} {
		dir := t.TempDir()
		runTool(c, tools.Helm3, dir, "pull", "--plain-http", address, "--version", wanted)
		pulled, _ := filepath.Glob(filepath.Join(dir, "*.tgz"))
		require.Len(t, pulled, 1)
		archive, err := os.ReadFile(pulled[0])
		require.NoError(t, err)

		ready := c.Create(fmt.Sprint("$ID-", i), address, plainHTTP, fmt.Sprintf("version: %q", wanted)).AwaitReady()
		assert.Equal(t, digestOf(archive), ready.Status.Chart.Digest, wanted)
	}
	awaitVersion(c.Create("$ID-tag", address+":1.9.0+build.5", plainHTTP), "1.9.0+build.5")
	awaitVersion(c.Create("$ID-digest", address+"@"+digests["1.0.0"], plainHTTP), "1.0.0")
	c.Create("$ID-missing", address+":9.9.9", plainHTTP, oneAttempt).Await(v1.StateFailed, v1.ReasonFetchFailed, "9.9.9", "404")
	c.Create("$ID-tls", address+":1.0.0", oneAttempt).Await(v1.StateFailed, v1.ReasonFetchFailed, "spec.plainHTTP")
}

func TestARegistryIsFollowedWithoutPullingAgain(t *testing.T) {
	c := begin(t)
	pushChart(c, plainChart("1.0.0"))
	var pulls, checks atomic.Int32
	front := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodHead {
			checks.Add(1)
		} else if !strings.HasSuffix(r.URL.Path, "/tags/list") {
			pulls.Add(1)
		}
		registries.front().ServeHTTP(w, r)
	})
	operator := c.Create("$ID", inRegistry(c, front.Listener.Addr().String()), plainHTTP, "version: 1.x", "interval: 1s")
	awaitVersion(operator, "1.0.0")
	c.Eventually(func(t *assert.CollectT) { assert.GreaterOrEqual(t, checks.Load(), int32(3)) })
	assert.EqualValues(t, 2, pulls.Load(), "one manifest and one archive")

	pushChart(c, plainChart("1.1.0"))
	awaitVersion(operator, "1.1.0")
	operator.Delete()
}

func TestAPrivateRegistry(t *testing.T) {
	c := begin(t)
	pushChart(c, plainChart("1.0.0"))
	address, ca := inRegistry(c, registries.private)+":1.0.0", string(registries.ca)
	docker := func(host string) string {
		return fmt.Sprintf(`{"auths":{%q:{"auth":%q}}}`, host, base64.StdEncoding.EncodeToString([]byte(registryUser+":"+registryPassword)))
	}
	for _, test := range []struct {
		name   string
		secret map[string]string
		want   string
	}{
		{"basic", map[string]string{"ca.crt": ca, "username": registryUser, "password": registryPassword + "\n"}, ""},
		{"docker", map[string]string{"ca.crt": ca, ".dockerconfigjson": docker("https://" + registries.private)}, ""},
		// By now the chart is in the cache.
		{"anonymous", map[string]string{"ca.crt": ca}, "401 Unauthorized"},
		{"wrong", map[string]string{"ca.crt": ca, "username": registryUser, "password": "guess"}, "401 Unauthorized"},
		{"elsewhere", map[string]string{"ca.crt": ca, ".dockerconfigjson": docker("registry.test")}, "401 Unauthorized"},
		{"untrusted", map[string]string{"username": registryUser, "password": registryPassword}, "ca.crt"},
	} {
		setSecret(c, test.name, test.secret)
		operator := c.Create("$ID-"+test.name, address, "secretRef: {name: "+test.name+"}", oneAttempt)
		if test.want == "" {
			operator.AwaitReady()
		} else {
			operator.Await(v1.StateFailed, v1.ReasonFetchFailed, test.want)
		}
	}
}

// strictRegistry stands before the real one. It throttles, pages by two, and takes each token for one request.
type strictRegistry struct {
	mu                      sync.Mutex
	token                   string
	issued, pages, early    int
	throttled, allowedAgain time.Time
}

func (s *strictRegistry) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch user, password, _ := r.BasicAuth(); {
	case s.throttled.IsZero():
		// Longer than the wait that libraries clamp it to.
		s.throttled, s.allowedAgain = time.Now(), time.Now().Add(4*time.Second)
		w.Header().Set("Retry-After", "4")
		w.WriteHeader(http.StatusTooManyRequests)
	case time.Now().Before(s.allowedAgain):
		s.early++
		w.WriteHeader(http.StatusTooManyRequests)
	case r.URL.Path == "/token" && user == registryUser && password == registryPassword:
		s.issued++
		s.token = fmt.Sprint("token-", s.issued)
		fmt.Fprintf(w, `{"token": %q}`, s.token)
	case s.token == "" || r.Header.Get("Authorization") != "Bearer "+s.token:
		w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer realm="http://%s/token",service="test"`, r.Host))
		w.WriteHeader(http.StatusUnauthorized)
	default:
		if s.token = ""; strings.HasSuffix(r.URL.Path, "/tags/list") {
			s.pages++
			query := r.URL.Query()
			query.Set("n", "2")
			r.URL.RawQuery = query.Encode()
		}
		registries.front().ServeHTTP(w, r)
	}
}

func TestARegistryMayThrottlePageAndExpireTokens(t *testing.T) {
	c := begin(t)
	for _, version := range []string{"1.0.0", "1.1.0", "1.2.0"} {
		pushChart(c, plainChart(version))
	}
	strict := &strictRegistry{}
	setSecret(c, "login", map[string]string{"username": registryUser, "password": registryPassword})

	operator := c.Create("$ID", inRegistry(c, serve(t, strict.ServeHTTP).Listener.Addr().String()), plainHTTP, "version: '*'", "secretRef: {name: login}", oneAttempt)

	awaitVersion(operator, "1.2.0")
	strict.mu.Lock()
	defer strict.mu.Unlock()
	assert.Zero(t, strict.early, "requests before Retry-After had passed")
	assert.Equal(t, 2, strict.pages)
	assert.Equal(t, 5, strict.issued, "two pages, a check, a manifest and an archive")
}
