package sources

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheExamplesAreAccepted(t *testing.T) {
	c := begin(t)
	examples, err := filepath.Glob("../../examples/sources/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, examples)

	for _, example := range examples {
		path, err := filepath.Abs(example)
		require.NoError(t, err)
		assert.Contains(t, c.Kubectl("create --dry-run=server --validate=strict -f", path), "created")
	}
}
