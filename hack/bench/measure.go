package main

import (
	"context"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/operatormanager/operator-manager/hack/localcluster"
)

// measurement is what one phase of work cost.
type measurement struct {
	elapsed          time.Duration
	usage            usage
	requests, writes int
}

// measure times work. Usage and requests also cover what trails it, such as a controller's Events.
func (a *arena) measure(ctx context.Context, of footprint, work func() error) (measurement, error) {
	before, err := a.settledRequests(ctx, of.user)
	if err != nil {
		return measurement{}, err
	}
	var result measurement
	var after []localcluster.Request
	result.usage, err = meter(of.controllers, func() (err error) {
		if result.elapsed, err = timed(work); err != nil {
			return err
		}
		after, err = a.settledRequests(ctx, of.user)
		return err
	})
	if err != nil {
		return measurement{}, err
	}
	for _, request := range after[len(before):] {
		result.requests++
		if request.IsWrite() {
			result.writes++
		}
	}
	return result, nil
}

// settledRequests waits for a second without requests. It gives up on a contender that never rests,
// which the idle phase then shows.
func (a *arena) settledRequests(ctx context.Context, user string) ([]localcluster.Request, error) {
	const maxSeconds = 15
	requests, err := a.requests(user)
	if err != nil {
		return nil, err
	}
	seconds := 0
	err = wait.PollUntilContextCancel(ctx, time.Second, false, func(context.Context) (done bool, err error) {
		earlier := len(requests)
		requests, err = a.requests(user)
		seconds++
		return len(requests) == earlier || seconds == maxSeconds, err
	})
	return requests, err
}

// requests leaves out what depends on time and not on work: leader election, and authorizing the cluster's own checks
// of the discovery API.
func (a *arena) requests(user string) ([]localcluster.Request, error) {
	requests, err := a.cluster.Requests(user)
	return slices.DeleteFunc(requests, func(request localcluster.Request) bool {
		becameLeader := request.Resource == "events" && strings.HasPrefix(request.Name, "operator-manager.")
		return request.Resource == "leases" || becameLeader || request.Resource == "subjectaccessreviews"
	}), err
}
