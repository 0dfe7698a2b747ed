package chaos

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
)

// proxy stands between the managers and the API server. It speaks HTTP/2 over TLS, as the API server does.
type proxy struct {
	*httptest.Server
	host     string
	upstream http.RoundTripper
	// intercept, while it is set, serves each request in place of forward.
	intercept atomic.Pointer[func(*exchange)]
	watches   watches
	// silenced holds the tokens of the managers that are dead or cut off.
	silenced sync.Map
}

func newProxy(t *testing.T, config *rest.Config) *proxy {
	t.Helper()
	upstream, err := rest.TransportFor(config)
	require.NoError(t, err)
	p := &proxy{host: config.Host, upstream: upstream}
	p.Server = httptest.NewUnstartedServer(p)
	p.EnableHTTP2, p.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	p.StartTLS()
	t.Cleanup(p.Close)
	return p
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x := &exchange{Request: r, proxy: p, w: w, sender: strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")}
	var err error
	if x.body, err = io.ReadAll(r.Body); err != nil || !x.heard() {
		x.hangUp()
	}
	if intercept := p.intercept.Load(); intercept != nil {
		(*intercept)(x)
	} else {
		x.forward()
	}
}

// exchange is one request of a manager. It ends with forward, refuse or hangUp.
type exchange struct {
	*http.Request
	body []byte
	// sender is the token of the manager's process.
	sender string

	proxy *proxy
	w     http.ResponseWriter
}

func (x *exchange) isWrite() bool { return x.Method != http.MethodGet }

func (x *exchange) isWatch() bool { return x.URL.Query().Get("watch") == "true" }

func (x *exchange) heard() bool {
	_, silenced := x.proxy.silenced.Load(x.sender)
	return !silenced
}

func (x *exchange) send(ctx context.Context, method, uri string, header http.Header, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, x.proxy.host+uri, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = header.Clone()
	request.Header.Del("Authorization")
	return x.proxy.upstream.RoundTrip(request)
}

// forward is what happens without a fault.
func (x *exchange) forward() {
	if x.isWatch() && x.proxy.watches.tooOld(x.URL) {
		x.refuse(apierrors.NewResourceExpired("too old resource version"))
		return
	}
	response, err := x.send(x.Context(), x.Method, x.RequestURI, x.Header, x.body)
	if err != nil {
		x.hangUp()
	}
	defer response.Body.Close()
	maps.Copy(x.w.Header(), response.Header)
	x.w.WriteHeader(response.StatusCode)
	if x.isWatch() {
		err = x.proxy.watches.relay(x, response.Body)
	} else {
		_, err = io.Copy(x.w, response.Body)
	}
	if err != nil {
		x.hangUp()
	}
}

// deliver lets the API server carry the request out, and keeps the answer from the manager.
func (x *exchange) deliver() { x.sendUnheard(x.Method, x.RequestURI, x.Header, x.body) }

func (x *exchange) sendUnheard(method, uri string, header http.Header, body []byte) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(x.Context()), time.Minute)
	defer cancel()
	if response, err := x.send(ctx, method, uri, header, body); err == nil {
		_ = response.Body.Close()
	}
}

// overtake gives the request's object a new resource version and leaves it as it was, as another writer might.
func (x *exchange) overtake() {
	path, header := strings.TrimSuffix(x.URL.Path, "/status"), http.Header{"Content-Type": {"application/merge-patch+json"}}
	for _, value := range []string{`""`, "null"} {
		x.sendUnheard(http.MethodPatch, path, header, []byte(`{"metadata":{"annotations":{"`+overtakenAnnotation+`":`+value+`}}}`))
	}
}

const overtakenAnnotation = "example.test/overtaken"

// refuse answers with an error of the API server's making.
func (x *exchange) refuse(refusal *apierrors.StatusError) {
	status := refusal.Status()
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	x.w.Header().Set("Content-Type", "application/json")
	x.w.WriteHeader(int(status.Code))
	_ = json.NewEncoder(x.w).Encode(status)
}

// hangUp breaks the stream. It does not return.
func (x *exchange) hangUp() { panic(http.ErrAbortHandler) }
