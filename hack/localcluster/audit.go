package localcluster

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
)

const (
	auditLogFile    = "audit.log"
	auditPolicyFile = "audit-policy.yaml"

	// The cluster's own traffic is most of all traffic, and nobody asks for it.
	auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: None
    users: ["system:apiserver", "` + controllerManagerUser + `", "` + nodeUser + `"]
  - level: Metadata
`
)

// Request is one call to the API server. Resource is empty for discovery and other plain paths.
type Request struct {
	Verb        string
	Resource    string
	Subresource string
	Namespace   string
	Name        string
	Code        int
	URI         string
}

// IsWrite reports whether the request asked for a change, whatever came of it.
func (r Request) IsWrite() bool {
	return slices.Contains([]string{"create", "update", "patch", "delete", "deletecollection"}, r.Verb)
}

// auditEvent is the part of an audit.k8s.io Event that Requests reads.
type auditEvent struct {
	Stage      string `json:"stage"`
	Verb       string `json:"verb"`
	RequestURI string `json:"requestURI"`
	User       struct {
		Username string `json:"username"`
	} `json:"user"`
	ObjectRef struct {
		Resource    string `json:"resource"`
		Subresource string `json:"subresource"`
		Namespace   string `json:"namespace"`
		Name        string `json:"name"`
	} `json:"objectRef"`
	ResponseStatus struct {
		Code int `json:"code"`
	} `json:"responseStatus"`
}

// Requests returns what a user has asked of the API server so far, oldest first. A watch counts once, as it starts.
func (c *Cluster) Requests(user string) ([]Request, error) {
	if !c.options.AuditLog {
		return nil, errors.New("this cluster records no requests: start it with Options.AuditLog")
	}
	log, err := os.ReadFile(c.path(auditLogFile))
	if err != nil {
		return nil, err
	}
	var requests []Request
	for line := range bytes.Lines(log) {
		// The last line may still be being written. Looking for the name first spares most of the decoding.
		if !bytes.HasSuffix(line, []byte("\n")) || !bytes.Contains(line, []byte(user)) {
			continue
		}
		var event auditEvent
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, fmt.Errorf("reading %s: %w", c.path(auditLogFile), err)
		}
		if event.User.Username != user || (event.Verb == "watch") != (event.Stage == "ResponseStarted") {
			continue
		}
		requests = append(requests, Request{
			Verb:        event.Verb,
			Resource:    event.ObjectRef.Resource,
			Subresource: event.ObjectRef.Subresource,
			Namespace:   event.ObjectRef.Namespace,
			Name:        event.ObjectRef.Name,
			Code:        event.ResponseStatus.Code,
			URI:         event.RequestURI,
		})
	}
	return requests, nil
}
