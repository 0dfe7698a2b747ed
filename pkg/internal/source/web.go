package source

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/cause"
)

// stallLimit is how long a server may send nothing.
const stallLimit = 20 * time.Second

var errStalled = fmt.Errorf("the server stalled, and sent nothing for %s", stallLimit)

// web downloads over HTTP. It honours the proxy variables and the system's CAs.
type web struct {
	client *http.Client
}

func newWeb() *web {
	return &web{client: &http.Client{Transport: &http.Transport{
		Proxy:             http.ProxyFromEnvironment,
		ForceAttemptHTTP2: true,
		IdleConnTimeout:   time.Minute,
		// Some servers label an archive as gzip-encoded, and it must not be unpacked on the way.
		DisableCompression: true,
	}}}
}

func (w *web) download(ctx context.Context, address string) (Chart, error) {
	parsed, err := url.Parse(address)
	if err != nil {
		return Chart{}, cause.New(v1.ReasonInvalidChart, "spec.chartURL is not a URL: %v. Correct it.", errors.Unwrap(err))
	}
	shown := displayURL(parsed)
	body, err := w.get(ctx, address)
	if err != nil {
		return Chart{}, cause.New(v1.ReasonFetchFailed, "Cannot fetch %s: %v. %s", shown, err, adviceFor(err))
	}
	if len(body) > maxArchiveBytes {
		return Chart{}, tooLarge(shown)
	}
	switch contentType := http.DetectContentType(body); {
	case isGzip(body):
		return chartOf(body), nil
	case strings.HasPrefix(contentType, "text/html"):
		// Pages differ at each load, which must not count as a new chart.
		return Chart{Digest: chartOf([]byte(contentType)).Digest}, cause.New(v1.ReasonInvalidChart,
			"%s gives an HTML page, not a chart archive. Link to the .tgz file itself; on GitHub, add ?raw=true.", shown)
	default:
		return Chart{Digest: chartOf([]byte(contentType)).Digest}, cause.New(v1.ReasonInvalidChart,
			"%s gives %s, not a chart archive. Link to the .tgz file that `helm package` makes.", shown, contentType)
	}
}

// get reads a body up to one byte past the limit.
func (w *web) get(ctx context.Context, address string) ([]byte, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(stallLimit, func() { cancel(errStalled) })
	defer watchdog.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "operator-manager")
	response, err := w.client.Do(request)
	if err != nil {
		return nil, plain(err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, statusError(response.StatusCode)
	}
	body, err := io.ReadAll(io.LimitReader(heartbeat{response.Body, watchdog}, maxArchiveBytes+1))
	return body, plain(err)
}

// heartbeat holds the watchdog off for as long as bytes arrive.
type heartbeat struct {
	io.Reader
	watchdog *time.Timer
}

func (h heartbeat) Read(buffer []byte) (int, error) {
	h.watchdog.Reset(stallLimit)
	return h.Reader.Read(buffer)
}

type statusError int

func (e statusError) Error() string {
	return fmt.Sprintf("the server answered %d %s", int(e), http.StatusText(int(e)))
}

// plain drops the URL from an error: after a redirect, it may hold a signed token.
func plain(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return errors.New("the download stalled, and timed out at spec.timeout")
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}

func adviceFor(err error) string {
	var (
		unresolved *net.DNSError
		untrusted  x509.UnknownAuthorityError
		status     statusError
	)
	switch {
	case errors.As(err, &unresolved):
		return "Check the host name in spec.chartURL, and the manager's DNS and proxy settings."
	case errors.As(err, &untrusted):
		return "Add the server's CA to those that the manager trusts."
	case errors.As(err, &status) && status < http.StatusInternalServerError:
		return "Check spec.chartURL."
	default:
		return "Check that the server is up, and that the manager can reach it."
	}
}

func tooLarge(what string) error {
	return cause.New(v1.ReasonInvalidChart, "%s is larger than the limit of %d MiB for a chart archive.", what, maxArchiveBytes>>20)
}
