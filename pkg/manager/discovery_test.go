package manager

import (
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBadDiscoveryFlagsAreRefused(t *testing.T) {
	const etcd = "--etcd-endpoints=https://127.0.0.1:2379 "
	for args, want := range map[string]string{
		"--api-service=manager":                           "must be namespace/name",
		"--api-service=a/b --api-bind-address=0":          "turns off",
		"--etcd-endpoints=127.0.0.1:2379":                 "takes URLs",
		"--etcd-endpoints=https://a:b@127.0.0.1":          "without credentials",
		"--etcd-endpoints=http://[::1] --etcd-ca-file=ca": "write https",
		"--etcd-ca-file=ca":                               "need --etcd-endpoints",
		etcd + "--etcd-cert-file=crt":                     "--etcd-key-file go together",
		etcd + "--etcd-username=root":                     "--etcd-password-file go together",
		etcd + "--etcd-retention=0":                       "at least 1",
	} {
		var parsed options
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		parsed.bind(flags)
		require.NoError(t, flags.Parse(strings.Fields(args)))
		assert.ErrorContains(t, parsed.validate(), want, args)
	}
}
