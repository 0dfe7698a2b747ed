package main

import (
	"crypto/x509"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBadSettingsNameTheVariable(t *testing.T) {
	for _, test := range []struct{ version, platforms, want string }{
		{"latest", "linux/amd64", "VERSION"},
		{"1.2", "linux/amd64", "VERSION"},
		{"1.2.3+build", "linux/amd64", "VERSION"},
		{"1.2.3", "amd64", "PLATFORMS"},
		{"1.2.3", "linux/arm/v7", "PLATFORMS"},
		{"1.2.3", ",", "PLATFORMS"},
	} {
		_, err := newRelease(test.version, test.platforms, true)
		assert.ErrorContains(t, err, test.want, test)
	}
}

func TestBuilderCommands(t *testing.T) {
	const one, two = "linux/amd64", "linux/amd64,linux/arm64"
	const build = "build --file=Dockerfile --platform="
	for name, test := range map[string]struct {
		image           image
		platforms, want string
	}{
		"docker": {
			image{name: "r/m:1", builder: "docker", push: true}, two,
			build + two + " --build-arg=VERSION=1.2.3 --tag=r/m:1 .; push r/m:1",
		},
		"buildah, for two platforms": {
			image{name: "r/m:1", builder: "buildah", push: true}, two,
			build + two + " --build-arg=VERSION=1.2.3 --isolation=chroot --manifest=r/m:1 .; manifest push --all r/m:1 docker://r/m:1",
		},
		"buildah, another program, into an archive": {
			image{name: "r/m:1", builder: "buildah", program: "a", archive: "a.tar"}, one,
			"build --file=a/Dockerfile --platform=linux/amd64 --isolation=chroot --tag=r/m:1 .; push r/m:1 docker-archive:a.tar:r/m:1",
		},
		"no builder":              {image{}, one, "no Docker engine answers and buildah is not on PATH: start the one, or install the other"},
		"an unknown builder":      {image{builder: "x"}, one, `BUILDER is "x", and must be docker or buildah`},
		"two platforms, one file": {image{builder: "docker", archive: "a.tar"}, two, "ARCHIVE holds one platform: name only one in PLATFORMS"},
		"not Linux":               {image{builder: "docker"}, "darwin/arm64", "PLATFORMS holds darwin/arm64, and images are for linux only"},
	} {
		t.Run(name, func(t *testing.T) {
			r, err := newRelease("v1.2.3", test.platforms, true)
			require.NoError(t, err)
			commands, err := test.image.commands(r)
			if err != nil {
				assert.EqualError(t, err, test.want)
				return
			}
			var lines []string
			for _, args := range commands {
				lines = append(lines, strings.Join(args, " "))
			}
			assert.Equal(t, test.want, strings.Join(lines, "; "))
		})
	}
}

func TestTheImageGetsCACertificates(t *testing.T) {
	assert.True(t, x509.NewCertPool().AppendCertsFromPEM(mozillaRoots()))
}
