package sources

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
)

// forwardProxy is the only way to hosts other than loopback. It tunnels to those that a test has routed, and refuses all others.
type forwardProxy struct {
	*httptest.Server
	routes sync.Map
}

func startProxy() *forwardProxy {
	p := &forwardProxy{}
	p.Server = httptest.NewServer(p)
	return p
}

func (p *forwardProxy) variables() []string {
	return []string{"HTTPS_PROXY=" + p.URL, "HTTP_PROXY=" + p.URL, "NO_PROXY=", "no_proxy="}
}

func (p *forwardProxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	route, _ := p.routes.Load(r.Host)
	address, routed := route.(string)
	if !routed || r.Method != http.MethodConnect {
		http.Error(w, "no route", http.StatusForbidden)
		return
	}
	server, err := (&net.Dialer{}).DialContext(r.Context(), "tcp", address)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer server.Close()
	caller, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer caller.Close()
	_, _ = io.WriteString(caller, "HTTP/1.1 200 OK\r\n\r\n")
	go func() { _, _ = io.Copy(server, caller) }()
	_, _ = io.Copy(caller, server)
}
