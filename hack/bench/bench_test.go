package main

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTargets(t *testing.T) {
	for name, test := range map[string]struct {
		install, idle measurement
		missed        string
	}{
		"at the limits": {install: measurement{elapsed: 21 * time.Second, usage: usage{memoryMiB: 200}}, idle: measurement{requests: 5}},
		"too slow":      {install: measurement{elapsed: 22 * time.Second}, missed: "times the floor"},
		"too large":     {install: measurement{usage: usage{memoryMiB: 201}}, missed: "peak memory"},
		"restless":      {idle: measurement{writes: 1}, missed: "writes while idle"},
	} {
		t.Run(name, func(t *testing.T) {
			results := fleetResults{
				floorName:   {installPhase: {elapsed: 7 * time.Second}},
				managerName: {installPhase: test.install, idlePhase: test.idle},
			}
			var out strings.Builder

			err := reportTargets(&out, results.targets())

			if test.missed == "" {
				require.NoError(t, err)
				assert.Equal(t, 3, strings.Count(out.String(), "met "))
				return
			}
			require.EqualError(t, err, "missed 1 of 3 targets")
			assert.Regexp(t, "MISSED .*"+test.missed, out.String())
		})
	}
}

func TestBadFlagsAreRefused(t *testing.T) {
	assert.ErrorContains(t, run(t.Context(), []string{"-contenders=olm"}, io.Discard), "choose from floor, helm, manager")
	assert.ErrorContains(t, run(t.Context(), []string{"-releases=0"}, io.Discard), "at least 1")
}
