package retention

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
)

func TestOnlyAHalfDeletedPodNeedsAnotherRequest(t *testing.T) {
	for name, test := range map[string]struct {
		kind        schema.GroupKind
		grace       int64
		finalizers  []string
		terminating bool
	}{
		"a Pod that nothing holds":  {kind: manifest.Pod},
		"a Pod in its grace period": {kind: manifest.Pod, grace: 30, terminating: true},
		"a Pod with a finalizer":    {kind: manifest.Pod, finalizers: []string{"example.test/hold"}, terminating: true},
		"a Namespace":               {kind: manifest.Namespace, terminating: true},
	} {
		t.Run(name, func(t *testing.T) {
			live := &metav1.ObjectMeta{DeletionTimestamp: new(metav1.Now()), DeletionGracePeriodSeconds: &test.grace, Finalizers: test.finalizers}
			assert.Equal(t, test.terminating, Describe(test.kind, "", live).Terminating)
		})
	}
}
