package crdinstall

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOutdated(t *testing.T) {
	stamp := func(version, digest string) map[string]string {
		return map[string]string{versionAnnotation: version, digestAnnotation: digest}
	}
	for name, test := range map[string]struct {
		live map[string]string
		want bool
	}{
		"from Helm or kubectl":       {nil, true},
		"from this very manager":     {stamp("1.9.0", "own"), false},
		"from another build of it":   {stamp("1.9.0", "other"), true},
		"from an older manager":      {stamp("1.8.0", "own"), true},
		"from its release candidate": {stamp("1.9.0-rc.1", "other"), true},
		"from a newer manager":       {stamp("1.10.0", "other"), false},
		"with an unreadable version": {stamp("latest", "other"), true},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, test.want, outdated(test.live, stamp("1.9.0", "own")))
		})
	}
}
