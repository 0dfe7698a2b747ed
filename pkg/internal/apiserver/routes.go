package apiserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	discoveryv1 "github.com/operatormanager/operator-manager/pkg/apis/discovery/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/kinds"
)

// endpoint describes one of the API's resources.
type endpoint struct {
	path, kind, summary string
	required, optional  []parameter
	example             string
}

var endpoints = []*endpoint{&compositionEndpoint, &explainEndpoint, &historyEndpoint}

func (e *endpoint) resource() string { return path.Base(e.path) }

func (s *Server) routes() http.Handler {
	routes := documents()
	routes[explainEndpoint.path] = answer(&explainEndpoint, s.explain)
	routes[compositionEndpoint.path] = answer(&compositionEndpoint, s.composition)
	routes[historyEndpoint.path] = answer(&historyEndpoint, s.history)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch route := routes[path.Clean(r.URL.Path)]; {
		case route == nil:
			fail(w, r, refuse(http.StatusNotFound, "there is no such path; %s has explain, composition and history, which take their parameters in the query", discoveryv1.Path))
		case r.Method != http.MethodGet:
			w.Header().Set("Allow", http.MethodGet)
			fail(w, r, refuse(http.StatusMethodNotAllowed, "this API only answers GET"))
		default:
			route(w, r)
		}
	})
}

func answer[T any](e *endpoint, find func(context.Context, query) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		q, err := e.parse(r.URL.RawQuery)
		if err != nil {
			fail(w, r, err)
			return
		}
		ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
		defer cancel()
		result, err := find(ctx, q)
		if err != nil {
			fail(w, r, err)
			return
		}
		write(w, r, http.StatusOK, result)
	}
}

func write[T any](w http.ResponseWriter, r *http.Request, code int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(code)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	if r.URL.Query().Get(prettyParameter) == "true" {
		encoder.SetIndent("", "  ")
	}
	_ = encoder.Encode(body) // The caller has gone.
}

var reasons = map[int]metav1.StatusReason{
	http.StatusBadRequest:         metav1.StatusReasonBadRequest,
	http.StatusForbidden:          metav1.StatusReasonForbidden,
	http.StatusNotFound:           metav1.StatusReasonNotFound,
	http.StatusMethodNotAllowed:   metav1.StatusReasonMethodNotAllowed,
	http.StatusTooManyRequests:    metav1.StatusReasonTooManyRequests,
	http.StatusServiceUnavailable: metav1.StatusReasonServiceUnavailable,
}

// refusalError is an error whose text is meant for the caller.
type refusalError struct {
	code    int
	message string
}

func (e *refusalError) Error() string { return e.message }

func refuse(code int, format string, args ...any) error {
	return &refusalError{code: code, message: fmt.Sprintf(format, args...)}
}

// fail answers with a Status. The cause of a fault goes to the log alone: it may name what the caller may not see.
func fail(w http.ResponseWriter, r *http.Request, err error) {
	code, message := http.StatusServiceUnavailable, err.Error()
	if refusal, ok := errors.AsType[*refusalError](err); ok {
		code = refusal.code
	} else if _, ok := errors.AsType[*kinds.UnknownError](err); ok {
		code = http.StatusNotFound
	} else if _, ok := errors.AsType[*kinds.AmbiguousError](err); ok {
		code = http.StatusBadRequest
	} else if r.Context().Err() == nil {
		log.FromContext(r.Context()).Error(err, "Could not answer a request", "path", r.URL.Path)
		message = "the manager could not read the cluster, or not in time; try again, and see its log for the cause"
	}
	write(w, r, code, metav1.Status{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
		Status:   metav1.StatusFailure, Code: int32(code), Reason: reasons[code], Message: message, //nolint:gosec // It is an HTTP status.
	})
}
