package sources

import (
	"bytes"
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
)

// guarded lets those requests through whose Authorization header is the wanted one.
func guarded(wanted func() string, next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != wanted() {
			http.Error(w, "refused "+r.Header.Get("Authorization"), http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	}
}

// serveTLS gives a server and its CA. The certificate is for 127.0.0.1 and example.com.
func serveTLS(t *testing.T, clientAuth tls.ClientAuthType, handler http.HandlerFunc) (*httptest.Server, string) {
	t.Helper()
	server := httptest.NewUnstartedServer(handler)
	server.TLS, server.Config.ErrorLog = &tls.Config{ClientAuth: clientAuth}, log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
}

func TestCredentialsServeOnlyTheirOperator(t *testing.T) {
	c := begin(t)
	const basic = "Basic cmVhZGVyOnMzY3JldC1wYXNz" // reader:s3cret-pass
	url := serve(t, guarded(func() string { return basic }, newRepository(c, "1.0.0"))).URL
	setSecret(c, "good", map[string]string{"username": "reader", "password": "s3cret-pass"})
	setSecret(c, "bad", map[string]string{"username": "reader", "password": "wrong-pass"})

	fromRepository(c, "$ID-good", url, "*", "secretRef: {name: good}").AwaitReady()
	c.Create("$ID-archive", url+"/archives/example-1.0.0.tgz", "secretRef: {name: good}").AwaitReady()
	fromRepository(c, "$ID-inline", strings.Replace(url, "://", "://reader:s3cret-pass@", 1), "*").AwaitReady()

	fromRepository(c, "$ID-none", url, "*", oneAttempt).Await(v1.StateFailed, v1.ReasonFetchFailed, "401", "spec.secretRef")
	c.Create("$ID-direct", url+"/archives/example-1.0.0.tgz", oneAttempt).Await(v1.StateFailed, v1.ReasonFetchFailed, "401")
	bad := fromRepository(c, "$ID-bad", url, "*", "secretRef: {name: bad}", oneAttempt)
	bad.Await(v1.StateFailed, v1.ReasonFetchFailed, "401")
	assertHidden(c, bad, "wrong-pass")
}

func TestRotatedCredentialsTakeEffectAtOnce(t *testing.T) {
	c := begin(t)
	url := serve(t, guarded(func() string { return "Bearer second" }, newRepository(c, "1.0.0"))).URL
	operator := fromRepository(c, "$ID", url, "*", "secretRef: {name: login}", oneAttempt)
	operator.Await(v1.StatePending, v1.ReasonSourceNotFound, "Secret $ID/login")

	setSecret(c, "login", map[string]string{"Token": "first"})
	operator.Await(v1.StatePending, v1.ReasonSourceNotFound, "only [Token]")
	setSecret(c, "login", map[string]string{"token": "first"})
	operator.AwaitCondition(v1.ConditionStalled, metav1.ConditionTrue, v1.ReasonRetriesExhausted)
	setSecret(c, "login", map[string]string{"token": "second"})
	operator.AwaitReady()

	setSecret(c, "login", map[string]string{"token": "third"})
	operator.AwaitCondition(v1.ConditionSourceAvailable, metav1.ConditionFalse, v1.ReasonFetchFailed)
	operator.AwaitRevision(1)
}

func TestCredentialsDoNotFollowToAnotherHost(t *testing.T) {
	c := begin(t)
	certificate, key, err := cert.GenerateSelfSignedCertKey("reader", nil, nil)
	require.NoError(t, err)
	repo := newRepository(c, "1.0.0")
	var visits, leaks atomic.Int32
	other, ca := serveTLS(t, tls.RequestClientCert, func(w http.ResponseWriter, r *http.Request) {
		if visits.Add(1); r.Header.Get("Authorization") != "" || r.Referer() != "" || len(r.TLS.PeerCertificates) > 0 {
			leaks.Add(1)
		}
		repo.ServeHTTP(w, r)
	})
	repo.publish("2.0.0", c.Archive(plainChart("2.0.0")), other.URL+"/example-2.0.0.tgz")
	home, _ := serveTLS(t, tls.RequireAnyClientCert, guarded(func() string { return "Bearer s3cret" }, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch own, _ := pem.Decode(certificate); {
		case !bytes.Equal(r.TLS.PeerCertificates[0].Raw, own.Bytes):
			w.WriteHeader(http.StatusForbidden)
		case strings.HasSuffix(r.URL.Path, ".tgz"):
			http.Redirect(w, r, other.URL+r.URL.Path, http.StatusFound)
		default:
			repo.ServeHTTP(w, r)
		}
	})))
	setSecret(c, "login", map[string]string{"token": "s3cret", "ca.crt": ca, "tls.crt": string(certificate), "tls.key": string(key)})
	setSecret(c, "no-certificate", map[string]string{"token": "s3cret", "ca.crt": ca})

	fromRepository(c, "$ID-redirected", home.URL+"?key=private", "1.0.0", "secretRef: {name: login}").AwaitReady()
	fromRepository(c, "$ID-listed", home.URL, "2.0.0", "secretRef: {name: login}").AwaitReady()
	fromRepository(c, "$ID-refused", home.URL, "2.0.0", "secretRef: {name: no-certificate}", oneAttempt).Await(v1.StateFailed, v1.ReasonFetchFailed)

	assert.EqualValues(t, 2, visits.Load())
	assert.Zero(t, leaks.Load())
}

func TestARegistrysLoginDoesNotFollowToItsStorage(t *testing.T) {
	c := begin(t)
	pushChart(c, plainChart("1.0.0"))
	var visits, leaks atomic.Int32
	storage := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if visits.Add(1); r.Header.Get("Authorization") != "" {
			leaks.Add(1)
		}
		// net/http puts the first request's headers back on each hop.
		if r.URL.RawQuery == "" {
			http.Redirect(w, r, r.URL.Path+"?second-hop", http.StatusFound)
			return
		}
		registries.front().ServeHTTP(w, r)
	})
	front := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Authorization") != "Bearer s3cret":
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer realm="http://%s/token"`, r.Host))
			w.WriteHeader(http.StatusUnauthorized)
		case strings.Contains(r.URL.Path, "/blobs/"):
			http.Redirect(w, r, storage.URL+r.URL.Path, http.StatusTemporaryRedirect)
		default:
			registries.front().ServeHTTP(w, r)
		}
	})
	setSecret(c, "login", map[string]string{"token": "s3cret"})

	c.Create("$ID", inRegistry(c, front.Listener.Addr().String())+":1.0.0", plainHTTP, "secretRef: {name: login}").AwaitReady()

	assert.EqualValues(t, 2, visits.Load())
	assert.Zero(t, leaks.Load())
}

func TestTheManagersProxyIsUsed(t *testing.T) {
	c := begin(t)
	server, ca := serveTLS(t, tls.NoClientCert, newRepository(c, "1.0.0").ServeHTTP)
	// Only the proxy knows that this name is on loopback.
	proxy.routes.Store("example.com:443", server.Listener.Addr().String())
	setSecret(c, "ca", map[string]string{"ca.crt": ca})

	awaitVersion(fromRepository(c, "$ID", "https://example.com/charts", "*", "secretRef: {name: ca}"), "1.0.0")
}
